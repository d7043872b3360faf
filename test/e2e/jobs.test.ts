import { expect } from "vitest"
import { bash, failure, play, success } from "../support/calls.ts"
import type { Editor } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { isAlive, type Sandbox } from "../support/sandbox.ts"
import { death, eventually, pidIn, test } from "../support/test.ts"

const start = (command: string) => bash(command, { background: true })
const job = (more = {}) => call("job", { id: 1, ...more })
const waitFor = (name: string) => `until [ -e ${name} ]; do sleep 0.02; done`
const LONG = { wait_ms: 600_000 }

const sent = (box: Sandbox) => JSON.stringify(box.model.requests.at(-1).messages)
const timesSent = (box: Sandbox, text: string) => sent(box).split(text).length - 1
const logged = (box: Sandbox, editor: Editor, text: string) =>
  eventually(() => box.read(box.logOf(editor.sessionId)).includes(text))

test("a job can be waited for, typed into and have its input closed", async ({ box }) => {
  const results = await play(
    box,
    await box.editor({ args: ["--yes"] }),
    start(`printf 'RE\\033[1mADY>'; read -r name; echo "hello $name>"; sort /dev/stdin; exit 4`),
    job({ until: "READY", ...LONG }),
    job({ input: "you\n", until: ">", ...LONG }),
    job({ input: "b", until: "never", wait_ms: 1 }),
    job({ input: "\x03" }),
    job({ input: "\na\n\x04", ...LONG }),
    job({ input: "late\n" }),
    call("job", {}),
  )
  expect(results.slice(1)).toEqual([
    { failed: false, text: "READY>\n[Still running.]" },
    { failed: false, text: "hello you>\n[Still running.]" },
    success("no final newline"),
    failure("control keys"),
    { failed: false, text: "a\nb\n[Exit code 4.]" },
    failure("has ended"),
    { failed: false, text: expect.stringMatching(/^Job 1, "printf.*: Exit code 4\.$/) },
  ])
  expect(sent(box)).not.toContain("has ended: ")
})

test("a wait finds text that a flood has buried, and ends at a cancel", async ({ box }) => {
  const editor = await box.editor()
  const flood = "seq 50000; echo UP-$((1+1)); seq 50000; touch done; sleep 600"
  const results = await play(box, editor, start(flood), bash(waitFor("done")), job({ until: "UP-2", ...LONG }))
  expect(results[2].text).toMatch(/\[Still running\.\]$/)

  box.model.will(job(LONG))
  const turn = editor.prompt()
  await editor.until(() => editor.cards().length === 4 && editor.cards()[3].status === "in_progress")
  await editor.cancel()
  expect(await turn).toBe("cancelled")
  expect(await play(box, editor, job({ kill: true }))).toEqual([success("Killed by the job tool")])
})

test("input is judged as a command, however it is cut into pieces", async ({ box }) => {
  box.write("victim", "")
  box.write("private/a", "")
  box.settings({
    permissions: { deny: ["bash(rm *)", "edit(private/**)"], ask: ["bash(git push *)"], allow: ["bash"] },
  })
  const editor = await box.editor()
  const typing = (...pieces: Array<string>) => pieces.map((input) => job({ input, wait_ms: 1 }))
  const results = await play(
    box,
    editor,
    start("bash"),
    ...typing("rm victim\n", "r", "m victim\n", "\\\n", "m victim\n", "\n"),
    ...typing("echo '\n", "'; rm victim #'\n", "'\n", "cd private\n", "echo x > a\n"),
  )
  expect(results.flatMap(({ failed }, index) => (failed ? [index] : []))).toEqual([1, 3, 5, 8, 11])
  expect(editor.questions()).toEqual([])

  await play(box, editor, ...typing("git pu", "sh nowhere\n"), job({ input: "exit\n", ...LONG }))
  expect(editor.questions().map(({ toolCall }) => toolCall.title)).toEqual(["Type into job 1: sh nowhere"])
  expect([box.exists("victim"), box.read("private/a")]).toEqual([true, ""])
})

test("input asks as a command does, can be undone, and is refused in plan mode", async ({ box }) => {
  const editor = await box.editor()
  await play(box, editor, start("bash"))
  await play(box, editor, job({ input: "touch made; echo ok\n", until: "ok" }))
  expect([editor.questions().length, box.exists("made")]).toEqual([2, true])
  await editor.prompt("/undo")
  expect(box.exists("made")).toBe(false)

  await editor.send("session/set_mode", { modeId: "plan" })
  expect(await play(box, editor, job({ input: "ls\n" }), job())).toEqual([failure("plan mode"), success("running")])
})

test("the model hears of a job's end once, and of a running job again after a compaction", async ({ box }) => {
  const editor = await box.editor()
  await play(box, editor, start(`${waitFor("go")}; echo BUILT-$((6*7)); exit 3`), start("sleep 600"))
  expect(sent(box)).not.toContain("still runs")
  box.write("go", "")
  await logged(box, editor, "JobEnded")
  await play(box, editor, bash("true"))
  expect(sent(box)).toMatch(/Job 1 has ended.*Exit code 3.*BUILT-42/)
  expect(timesSent(box, "BUILT-42")).toBe(1)

  box.model.will("A summary.")
  await editor.prompt("/compact")
  await play(box, editor, bash("true"))
  expect(timesSent(box, "Job 2 still runs: sleep 600")).toBe(1)
})

test("a kill by the user, by a signal or by a restart says so, and ids go on", async ({ box }) => {
  const editor = await box.editor()
  await play(box, editor, ...[1, 2, 3].map((id) => start(`echo $$ > pid${id}; exec sleep 600`)))
  const pids = await Promise.all([1, 2, 3].map((id) => pidIn(box, `pid${id}`)))
  process.kill(pids[1], "SIGKILL")
  await logged(box, editor, "JobEnded")
  await editor.prompt("/jobs stop 1")
  await death(pids[0])
  expect(editor.text()).toMatch(/Job 1, `echo.*Killed by the user\.\n.*Killed by SIGKILL\.\n.*Still running/)

  editor.agent.stdin.end()
  await editor.agent.ended
  const later = await box.editor({ session: { sessionId: editor.sessionId } })
  expect(await play(box, later, start("sleep 600"))).toEqual([success("job 4")])
  expect(sent(box)).toMatch(/Job 1 has ended.*by the user.*Job 2 has ended.*SIGKILL.*Job 3 has ended.*Lost/)
  expect(timesSent(box, "has ended")).toBe(3)
})

test("a subagent is not told of its parent's jobs, and the parent is told of those that it leaves", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(start(waitFor("go")), call("task", { description: "help", prompt: "Help." }))
  box.model.will(start("touch go; sleep 600"), job(LONG), "Helped.", "Done.")
  await editor.prompt()
  expect(JSON.stringify(box.model.requests.at(-2).messages)).not.toMatch(/has ended|still runs/)
  expect(sent(box)).toMatch(/Job 1 has ended.*Job 2 still runs/)
})

test("the user's own command named jobs wins", async ({ box }) => {
  box.write(".claude/commands/jobs.md", "List the vacancies.")
  box.model.will("Done.")
  await (await box.editor()).prompt("/jobs")
  expect(sent(box)).toContain("List the vacancies.")
})

test("--keep-jobs leaves servers that can still write, says how to stop them, and a later turn knows", async ({
  box,
}) => {
  const server = (name: string) =>
    `sh -c 'echo $$ > ${name}; ${waitFor("go")}; echo one; echo two >&2; exec ${name === "job" ? "cat" : "sleep 600"}'`
  box.model.will(
    start(server("job")),
    bash(`set -m; ${server("child")} &`),
    start("true"),
    job({ id: 2, ...LONG }),
    "Done.",
  )
  const { code, err } = await box.finish(["-C", box.cwd, "-p", "--yes", "--keep-jobs", "Serve."], {
    env: { TMPDIR: box.root },
  })
  const left = [...err.matchAll(/left running: .*\n {2}Its output goes to (\S+)\. Stop it with: (.*)/g)]
  const pids = await Promise.all(["job", "child"].map((name) => pidIn(box, name)))
  box.write("go", "")
  try {
    expect([code, left.length]).toEqual([0, 2])
    for (const [, path] of left) await eventually(() => box.read(path) === "one\ntwo\n")
    box.model.will("Done.")
    await box.finish(["-C", box.cwd, "-p", "--continue", "And now?"])
    expect(sent(box)).toContain("left running when Tandem exited")
    expect(pids.map(isAlive)).toEqual([true, true])
  } finally {
    for (const [, , stop] of left) box.spawn("sh", ["-c", stop])
    await Promise.all(pids.map(death))
  }
})
