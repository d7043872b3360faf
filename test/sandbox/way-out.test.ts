import { expect } from "vitest"
import { asked, inOneSetup } from "../support/auto.ts"
import { bash, failure, play, success } from "../support/calls.ts"
import { select } from "../support/editor.ts"

inOneSetup((test) => {
  test("leaving the sandbox asks each time with the model's reason, even under an allow rule", async ({ box }) => {
    box.settings({ permissions: { allow: ["bash(touch *)", "bash"] } })
    const editor = await box.editor()
    const leave = (name: string) => bash(`touch ~/${name}`, { unsandboxed: true, reason: "It belongs in your home." })
    expect(await play(box, editor, bash("touch ~/inside || true"), leave("allowed"))).toEqual([
      success("unsandboxed"),
      success(),
    ])
    editor.answers["session/request_permission"] = select("reject")
    expect(await play(box, editor, leave("rejected"))).toEqual([failure("")])

    expect(box.sh("ls ~")).toBe("allowed\n")
    expect(asked(editor)).toEqual(["touch ~/allowed", "touch ~/rejected"])
    const [{ toolCall, options }] = editor.questions()
    expect(JSON.stringify(toolCall)).toMatch(/leaves the sandbox.*It belongs in your home\./)
    expect(options.map(({ kind }) => kind)).not.toContain("allow_always")
  })

  test('"shell": "editor" is ignored', async ({ box }) => {
    box.settings({ shell: "editor" })
    const editor = await box.editor({ capabilities: { terminal: true } })
    expect(await editor.run("touch here ~/there")).toEqual([failure("refused a write")])
    expect(editor.received("terminal/create")).toEqual([])
    expect(box.exists("here")).toBe(true)
  })
})
