import { expect } from "vitest"
import { asked, inOneSetup } from "../support/auto.ts"
import { bash, failure, play, success, write } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import { decides, hook, withHooks } from "../support/hooks.ts"
import { eventually } from "../support/test.ts"

inOneSetup((test) => {
  test("hooks run in the sandbox and can deny but not allow, and only the user's notifier runs outside", async ({
    box,
  }) => {
    withHooks(
      box,
      hook("PreToolUse", "grep -q forbidden && { echo Not that. >&2; exit 2; }; touch ~/by-guard inside", {
        matcher: "Write",
      }),
      hook("PreToolUse", decides("allow"), { matcher: "Bash" }),
      hook("Notification", "touch ~/notified"),
      hook("SessionEnd", "touch ~/by-end ended"),
    )
    const editor = await box.editor()
    editor.answers["session/request_permission"] = () => eventually(() => box.sh("ls ~")).then(select("reject"))
    const results = await play(box, editor, write("forbidden", ""), write("a", ""), bash("true", { unsandboxed: true }))
    editor.agent.stdin.end()
    await editor.agent.ended

    expect(results).toEqual([failure("Not that."), success(), failure("rejected")])
    expect([asked(editor), box.sh("ls ~"), box.exists("inside"), box.exists("ended")]).toEqual([
      ["true"],
      "notified\n",
      true,
      true,
    ])
  })
})
