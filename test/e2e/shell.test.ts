import * as fs from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { GROUPS_BY_DESCENT } from "../../src/layers/system/platform.ts"
import { bash, failure, play, read, success } from "../support/calls.ts"
import { never } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { API_KEY, isAlive, type Sandbox } from "../support/sandbox.ts"
import { death, eventually, pidIn, test } from "../support/test.ts"

const STUBBORN = `sh -c 'trap "" TERM HUP; echo $$ > pid; exec sleep 600' & wait`
const waitFor = (name: string) => `until [ -e ${name} ]; do sleep 0.02; done`

test("nothing waits for a person, and output is clean and in order", async ({ box }) => {
  box.write("script", "echo a; echo b > /dev/stderr; echo c | tee /dev/stdout")
  const results = await play(
    box,
    await box.editor({ env: { MINE: "yes" } }),
    bash('cat; $EDITOR f || read -s < /dev/tty || echo "ended"'),
    bash("printf '\\033[31mred\\033[0m\\n10%%\\r100%%\\n'"),
    bash("sh script"),
    bash("true & wait; echo $MINE ${ANTHROPIC_API_KEY-unset}; exit 3"),
    bash("if"),
  )
  expect(results).toEqual([
    success("ended"),
    { failed: false, text: "red\n100%\n" },
    { failed: false, text: "a\nb\nc\nc\n" },
    { failed: true, text: "yes unset\n[Exit code 3.]" },
    failure("syntax error"),
  ])
})

test("a child left in the background outlives the call and ends with the session", async ({ box }) => {
  const editor = await box.editor()
  expect(await play(box, editor, bash("sleep 600 & echo $! > pid; echo up"))).toEqual([success("up")])
  const pid = await pidIn(box, "pid")
  expect(isAlive(pid)).toBe(true)
  await editor.send("session/close")
  await death(pid)
})

const ENDINGS = {
  cancel: (editor) => editor.cancel(),
  EOF: (editor) => editor.agent.stdin.end(),
  SIGKILL: (editor) => editor.crash(),
}
test.for(Object.keys(ENDINGS))("%s leaves no grandchild, even one that ignores SIGTERM", async (ending, { box }) => {
  const editor = await box.editor()
  box.model.will(bash(STUBBORN))
  editor.prompt().catch(() => {})
  const pid = await pidIn(box, "pid")
  await ENDINGS[ending](editor)
  await death(pid)
  expect(box.model.requests).toHaveLength(1)
})

test("SIGKILL leaves no child that has moved to a process group of its own", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(bash(`set -m; ${STUBBORN}`))
  editor.prompt().catch(() => {})
  const pid = await pidIn(box, "pid")
  await editor.crash()
  await death(pid)
})

test.skipIf(!fs.existsSync("/bin/ps"))(
  "where sessions cannot be listed, groups are found by descent",
  async ({ box }) => {
    const leader = box.spawn("bash", ["-c", `set -m; sleep 600 & echo $! > ${box.path("pid")}; wait`])
    const pid = await pidIn(box, "pid")
    const search = box.spawn("sh", ["-c", GROUPS_BY_DESCENT], { leaders: `${leader.pid}` })
    await search.ended
    process.kill(pid)
    expect(new Set(search.out.trim().split("\n").map(Number))).toEqual(new Set([leader.pid, pid]))
  },
)

test("a timeout kills everything and keeps the output so far", async ({ box }) => {
  const results = await play(box, await box.editor(), bash(`echo so far; ${STUBBORN}`, { timeout_ms: 2000 }))
  expect(results).toEqual([failure("so far\n[Timed out")])
  await death(await pidIn(box, "pid"))
})

test("a flood gives its head and tail, and the rest is in a file that can be read unasked", async ({ box }) => {
  const editor = await box.editor()
  const [{ text }] = await play(box, editor, bash("seq 1000000"))
  expect(text).toMatch(/^1\n2\n[^]*left out[^]*\n1000000\n$/)
  expect(text.length).toBeLessThanOrEqual(50_000)
  expect(JSON.stringify(editor.messages).length).toBeLessThan(2_000_000)
  const path = /is in (\S+)\.\]/.exec(text)[1]
  expect(await play(box, editor, read(path, { offset: 1_000_000 }))).toEqual([success("1000000\t1000000")])
  expect(editor.questions()).toHaveLength(1)
})

test("a key that is printed in pieces does not reach the output file", async ({ box }) => {
  box.write("keys", `${API_KEY}\n`.repeat(20_000))
  const [{ text }] = await play(box, await box.editor(), bash("cat keys"))
  expect(box.read(/is in (\S+)\.\]/.exec(text)[1]).includes(API_KEY)).toBe(false)
})

test("a job gives only its new output, and can be stopped", async ({ box }) => {
  const editor = await box.editor()
  const command = `echo one; echo $$ > pid; ${waitFor("go")}; echo two; touch said; sleep 600`
  expect(await play(box, editor, bash(command, { background: true }))).toEqual([success("job 1")])
  const pid = await pidIn(box, "pid")
  expect(await play(box, editor, call("job", { id: "1" }))).toEqual([success("one\n[Still running.]")])
  box.write("go", "")
  await eventually(() => box.exists("said"))
  const results = await play(
    box,
    editor,
    call("job", { id: 1 }),
    call("job", { id: 1, kill: true }),
    call("job", { id: 2 }),
  )
  expect(results).toEqual([{ failed: false, text: "two\n[Still running.]" }, success("Killed"), failure("no job 2")])
  await death(pid)
  expect(editor.questions()).toHaveLength(1)
})

test("a bare PATH is filled from the login shell, once, at the first command", async ({ box }) => {
  const SHELL = join(box.home, "shell")
  fs.writeFileSync(
    SHELL,
    `#!/bin/sh\necho run >> "$HOME/runs"\necho PATH=/noise\nPATH=/my/tools exec /bin/sh -c "$4"\n`,
    { mode: 0o755 },
  )
  const editor = await box.editor({ env: { PATH: "/usr/bin:/bin", SHELL } })
  expect(box.exists(join(box.home, "runs"))).toBe(false)
  expect(await play(box, editor, bash("true"), bash("echo $PATH"))).toEqual([success(), success("/my/tools:/usr/bin")])
  expect(box.read(join(box.home, "runs"))).toBe("run\n")
})

const ASKS = 'printf "Update? "; read answer'
const LOGINS = {
  "bash, with a question and a flood": ["bash", ".profile", `${ASKS}; yes | head -c 300000 >&2; PATH=/my/tools:$PATH`],
  "bash, which hands over to another shell": ["bash", ".profile", "PATH=/my/tools:$PATH; exec sh"],
  zsh: ["zsh", ".zshrc", `${ASKS}; path=(/my/tools $path)`],
  "zsh, which hands over to fish": ["zsh", ".zshrc", "path=(/my/tools $path); exec ${commands[fish]:-sh}"],
  fish: ["fish", ".config/fish/config.fish", "echo -n Welcome; set -x PATH /my/tools $PATH"],
  "tcsh, from .login": ["tcsh", ".login", "set answer = $<\nsetenv PATH /my/tools:$PATH"],
  "csh, from .cshrc": ["csh", ".cshrc", "if (! $?prompt) exit\nsetenv PATH /my/tools:$PATH"],
}
test.for(Object.keys(LOGINS))("the login PATH is found under %s", async (name, { box, skip }) => {
  const [shell, file, text] = LOGINS[name]
  const SHELL = [`/bin/${shell}`, `/usr/bin/${shell}`].find((path) => fs.existsSync(path))
  skip(!SHELL, `${shell} is not installed`)
  box.write(join(box.home, file), `${text}\n`)
  const editor = await box.editor({ env: { PATH: "/usr/bin:/bin", SHELL } })
  expect(await play(box, editor, bash("echo $PATH"))).toEqual([success("/my/tools:")])
})

test("a command gets the user's variables, and none that would change its outcome", async ({ box }) => {
  const show = bash("env | grep -E '^(NO_COLOR|FORCE_COLOR|CI|TERM|PAGER|GIT_PAGER|VISUAL)=' | sort")
  expect(await play(box, await box.editor(), show)).toEqual([success("(no output)")])
  const editor = await box.editor({ env: { FORCE_COLOR: "1", TERM: "xterm", PAGER: "less" } })
  expect((await play(box, editor, show))[0].text).toBe("FORCE_COLOR=1\nPAGER=less\nTERM=xterm\n")
})

test("an empty command and a deleted folder fail without a question", async ({ box }) => {
  const editor = await box.editor()
  expect(await play(box, editor, bash(" "))).toEqual([failure("empty")])
  fs.rmdirSync(box.cwd)
  expect(await play(box, editor, bash("ls"))).toEqual([failure("no longer exists")])
  expect(editor.questions()).toEqual([])
})

test("output is live: as text, or in Zed's display-only terminal, which a replay never names", async ({ box }) => {
  const capabilities = { _meta: { terminal_output: true } }
  const [plain, zed] = [await box.editor(), await box.editor({ capabilities })]
  for (const editor of [plain, zed]) {
    const turn = play(box, editor, bash(`echo $((6*7)); ${waitFor("go")}; rm go; echo end; exit 2`))
    await editor.until(() => JSON.stringify(editor.updates("tool_call_update")).includes("42\\n"))
    box.write("go", "")
    await turn
  }
  expect(JSON.stringify(plain.updates())).not.toContain("terminal")

  const [{ toolCallId: terminal_id, content, _meta }] = zed.updates("tool_call")
  const metas = zed.updates("tool_call_update").flatMap((update) => update._meta ?? [])
  expect(content).toEqual([{ type: "terminal", terminalId: terminal_id }])
  expect(_meta.terminal_info).toEqual({ terminal_id, cwd: box.cwd })
  expect(metas.map((meta) => meta.terminal_output?.data ?? "").join("")).toBe("42\nend\n")
  expect(metas.at(-1).terminal_exit).toEqual({ terminal_id, exit_code: 2 })

  const later = await box.editor({ capabilities, session: { sessionId: zed.sessionId } })
  expect(JSON.stringify(later.updates())).not.toContain("terminal")
  expect(later.cards()[0].content[0].content.text).toContain("42\nend")
})

const withTerminals = async (box: Sandbox, answers: object) => {
  box.settings({ shell: "editor" })
  const editor = await box.editor({ capabilities: { terminal: true } })
  Object.assign(editor.answers, {
    "terminal/create": () => ({ terminalId: "t" }),
    "terminal/wait_for_exit": never,
    "terminal/output": () => ({ output: "\x1b[1mhello\r\n", truncated: false }),
    "terminal/kill": () => ({}),
    "terminal/release": () => ({}),
    ...answers,
  })
  return editor
}

test('with "shell": "editor" a command runs in the terminal of an editor that has one', async ({ box }) => {
  const editor = await withTerminals(box, { "terminal/wait_for_exit": () => ({ exitCode: 1 }) })
  expect(await play(box, editor, bash("touch here"))).toEqual([{ failed: true, text: "hello\n[Exit code 1.]" }])
  expect(editor.received("terminal/create")[0].env).toContainEqual({ name: "ANTHROPIC_API_KEY", value: "" })
  expect(editor.received("terminal/release")).toHaveLength(1)
  expect(editor.cards()[0].content[0]).toEqual({ type: "terminal", terminalId: "t" })
  expect(box.exists("here")).toBe(false)

  await play(box, await box.editor(), bash("touch here"))
  expect(box.exists("here")).toBe(true)
})

test.for(["terminal/create", "terminal/wait_for_exit"])(
  "a cancel during %s kills and releases",
  async (method, { box }) => {
    let answer
    const editor = await withTerminals(box, { [method]: () => new Promise((resolve) => (answer = resolve)) })
    box.model.will(bash("sleep 600"))
    const turn = editor.prompt()
    await eventually(() => answer)
    await editor.cancel()
    expect(await turn).toBe("cancelled")
    answer({ terminalId: "t" })
    await eventually(() => editor.received("terminal/release").length)
    expect(editor.received("terminal/kill")).toHaveLength(1)
  },
)

test("a job in the editor's terminal gives new output after the editor has dropped the old", async ({ box }) => {
  const outputs = ["a\nb\n", "b\nc\n"].map((text) => text.replace("b", "b".repeat(2000)))
  const editor = await withTerminals(box, { "terminal/output": () => ({ output: outputs.shift(), truncated: true }) })
  const results = await play(
    box,
    editor,
    bash("x", { background: true }),
    call("job", { id: 1 }),
    call("job", { id: 1 }),
  )
  expect(results[2].text).toBe("c\n[Still running.]")
})
