import * as fs from "node:fs"
import { expect } from "vitest"
import { type AutoBox, inOneSetup, inTwoSetups, waitFor } from "../support/auto.ts"
import { bash, failure, play, success } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import { isAlive } from "../support/sandbox.ts"
import { eventually } from "../support/test.ts"

/** A pid means nothing outside the sandbox, so the sleeper is known by its name. */
const stubborn = (box: AutoBox) => `bash -c 'trap "" TERM HUP; exec -a ${box.root} sleep 600'`

const sleepers = (box: AutoBox) =>
  fs.readdirSync("/proc").filter((pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").startsWith(`${box.root}\0`) && isAlive(Number(pid))
    } catch {
      return false
    }
  })

const sleeping = (box: AutoBox, count: number) => eventually(() => sleepers(box).length === count)

const ENDINGS = {
  "closing the session": (editor) => editor.send("session/close"),
  EOF: (editor) => editor.agent.stdin.end(),
  SIGKILL: (editor) => editor.agent.kill("SIGKILL"),
}

/** Sets `supervisor` to its pid, from inside the sandbox. */
const FIND_SUPERVISOR = "supervisor=$(grep -lx tandem-sandbox /proc/[0-9]*/comm | cut -d/ -f3)"

inTwoSetups((test) => {
  test("output is live, and a cancel or a timeout ends that command's processes and no others", async ({ box }) => {
    const editor = await box.editor()
    await editor.run(`${stubborn(box)} &`)
    box.model.will(bash(`echo $((6*7)); ${stubborn(box)} & set -m; ${stubborn(box)} & wait`))
    const turn = editor.prompt()
    await editor.until(() => JSON.stringify(editor.updates("tool_call_update")).includes("42\\n"))
    await sleeping(box, 3)
    await editor.cancel()
    expect(await turn).toBe("cancelled")
    await sleeping(box, 1)

    expect(await play(box, editor, bash(`echo so far; ${stubborn(box)}`, { timeout_ms: 500 }))).toEqual([
      failure("so far\n[Timed out"),
    ])
    expect(sleepers(box)).toHaveLength(1)
  })

  test.for(Object.keys(ENDINGS))("%s leaves no process, even one in a session of its own", async (ending, { box }) => {
    const editor = await box.editor()
    box.model.will(bash(`setsid ${stubborn(box)} & ${stubborn(box)}`))
    editor.prompt().catch(() => {})
    await sleeping(box, 2)
    await ENDINGS[ending](editor)
    await sleeping(box, 0)
  })

  test("the next command works after one has signalled, killed or stopped the supervisor", async ({ box }) => {
    const editor = await box.editor()
    const results = await play(
      box,
      editor,
      bash(`touch /tmp/mark; ${FIND_SUPERVISOR}; kill -USR1 $supervisor; kill $supervisor`),
      bash("ls /tmp/mark"),
      bash(`${FIND_SUPERVISOR}; kill -KILL $supervisor; sleep 600`),
      bash("echo again; touch ~/outside"),
      bash(`${FIND_SUPERVISOR}; kill -STOP $supervisor`, { timeout_ms: 300 }),
      bash("echo again"),
    )
    expect(results).toEqual([
      success(),
      success("mark"),
      failure("SIGKILL"),
      failure("again\ntouch"),
      failure("Timed out"),
      success("again"),
    ])
    expect(editor.questions()).toEqual([])
  })
})

inOneSetup((test) => {
  test("a job gives its new output, has time to clean up when stopped, and can be signalled by a later command", async ({
    box,
  }) => {
    const editor = await box.editor()
    const job = `trap 'sleep 0.05; touch cleaned; exit' TERM; echo one; touch up; sleep 600 & wait`
    const results = await play(
      box,
      editor,
      bash(job, { background: true }),
      bash("echo $$ > next; mv next pid; exec sleep 600", { background: true }),
      bash(`${waitFor("up -a -e pid")}; kill $(cat pid)`),
      call("job", { id: 1 }),
      call("job", { id: 1, kill: true }),
      call("job", { id: 2 }),
    )
    expect(results.slice(2)).toEqual([success(), success("one\n[Still running.]"), success(), success("143")])
    expect(box.exists("cleaned")).toBe(true)
  })
})
