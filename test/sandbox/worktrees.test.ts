import { expect } from "vitest"
import { asked, inTwoSetups } from "../support/auto.ts"

inTwoSetups((test) => {
  test("in a worktree, commands edit and commit unasked, and the user's tree is out of their reach", async ({
    box,
  }) => {
    box.repository({ "a.txt": "one\n", ".gitignore": ".env\n" })
    box.files({ "sub/.env": "HIDDEN", ".claude/settings.local.json": '{"permissions":{"deny":["Read(.env)"]}}' })
    const editor = await box.editor({ args: ["--worktree", "try"] })
    await editor.run(
      "echo two > a.txt",
      "git commit -qam Second",
      `echo three > ${box.cwd}/a.txt`,
      `find ${box.cwd}/sub -name '.e*' | xargs cat`,
    )

    expect([asked(editor), box.read("a.txt"), box.sh("git show tandem/try:a.txt")]).toEqual([[], "one\n", "two\n"])
    expect(box.model.sent()).not.toContain("HIDDEN")
  })
})
