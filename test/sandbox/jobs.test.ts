import { expect } from "vitest"
import { asked, inTwoSetups } from "../support/auto.ts"
import { bash, failure, play, success } from "../support/calls.ts"
import { call } from "../support/model-server.ts"

const type = (id: number, input: string, more = {}) => call("job", { id, input, wait_ms: 600_000, ...more })

inTwoSetups((test) => {
  test("input asks nothing in the sandbox, where rules still hold, and always asks outside it", async ({ box }) => {
    box.settings({ permissions: { deny: ["bash(rm *)"], allow: ["bash"] } })
    const editor = await box.editor()
    const results = await play(
      box,
      editor,
      bash("bash", { background: true }),
      type(1, "echo $((6*7))\n", { until: "42" }),
      type(1, "rm a.txt\n"),
      type(1, "touch ~/outside\n\x04"),
      bash("cat; echo closed"),
      bash("sh", { background: true, unsandboxed: true }),
      type(2, "exit 5\n"),
    )
    expect(results.slice(1)).toEqual([
      { failed: false, text: "42\n[Still running.]" },
      failure("denies it"),
      success("Exit code"),
      success("closed"),
      success("job 2"),
      success("Exit code 5"),
    ])
    expect(box.exists(`${box.home}/outside`)).toBe(false)
    expect(asked(editor)).toEqual([expect.stringContaining("sh"), "Type into job 2: exit 5"])
  })

  test("--keep-jobs says that it cannot keep what runs in the sandbox", async ({ box }) => {
    box.model.will(bash("sleep 600", { background: true }), bash("echo brief"), "Done.")
    const { err } = await box.finish(["-C", box.cwd, "-p", "--keep-jobs", "Serve."])
    expect(err.match(/^tandem: .*\n.*sandbox/gm)).toEqual([
      expect.stringContaining("could not leave running: sleep 600"),
    ])
  })
})
