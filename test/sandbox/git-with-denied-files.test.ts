import * as fs from "node:fs"
import { expect } from "vitest"
import { asked, type AutoBox, inOneSetup, inTwoSetups, waitFor } from "../support/auto.ts"
import { bash, failure, success } from "../support/calls.ts"
import { eventually } from "../support/test.ts"

const SECRETS = { ".env": "SECRET one\n", "secrets/deep/key": "SECRET two\n" }

const prepare = (box: AutoBox, isTracked: boolean) => {
  box.settings({ permissions: { deny: ["read(.env)", "read(secrets/**)"] } })
  box.repository({ "a.txt": "one\n", ...(isTracked && SECRETS) })
  box.files({ ...SECRETS, ".env": "SECRET changed by the user\n" })
}

const flagged = (box: AutoBox) => box.sh("git ls-files -v | grep -v ^H || true")

const duringCommit = async (box: AutoBox) => {
  prepare(box, true)
  box.write("a.txt", "two\n")
  fs.writeFileSync(box.path(".git/hooks/pre-commit"), `#!/bin/sh\ntouch .git/started; ${waitFor(".git/go")}\n`, {
    mode: 0o755,
  })
  const editor = await box.editor()
  box.model.will(bash("git commit -am Two"))
  const turn = editor.prompt().catch(() => {})
  await eventually(() => box.exists(".git/started"))
  return { editor, turn }
}

inTwoSetups((test) => {
  test.for(["tracked", "untracked"])("git stages no change to denied files that are %s", async (kind, { box }) => {
    prepare(box, kind === "tracked")
    const before = box.sh("git status --short; cat .git/info/exclude .env secrets/deep/key")
    const editor = await box.editor()
    const results = await editor.run(
      "echo two > a.txt",
      "git add -A && git commit -m Two",
      "echo three > a.txt; touch b.txt",
      "git stash && git stash pop",
      "git stash -u && git stash show --include-untracked --name-only && git stash pop",
      "git add . && git commit -am Three && git switch -c topic && git status",
    )
    expect(results).toEqual([
      success(),
      success("1 file"),
      success(),
      success(),
      success("a.txt\nb.txt\n"),
      success("tree clean"),
    ])
    expect(JSON.stringify(results)).not.toMatch(/SECRET|\.env|secrets|sandbox/)
    expect(asked(editor)).toEqual([])
    expect(box.sh("git diff --name-only HEAD~2 HEAD")).toBe("a.txt\nb.txt\n")
    expect(box.sh("git status --short; cat .git/info/exclude .env secrets/deep/key")).toBe(before)
    expect(flagged(box)).toBe("")
  })

  test("a cancel leaves no flag in the index", async ({ box }) => {
    const { editor, turn } = await duringCommit(box)
    await editor.cancel()
    await turn
    await eventually(() => flagged(box) === "")
    expect(box.exists(".git/index.lock")).toBe(false)
  })
})

inOneSetup((test) => {
  test("a line that does more than run git is told that their changes are false", async ({ box }) => {
    prepare(box, true)
    const editor = await box.editor()
    expect(await editor.run("echo two > a.txt; git status --short")).toEqual([success("Run git in a call by itself")])
  })

  test("the user's own flag stays", async ({ box }) => {
    prepare(box, true)
    box.sh("git update-index --skip-worktree .env")
    await (await box.editor()).run("git add -A")
    expect(flagged(box)).toBe("S .env\n")
  })

  test("git does not run while another git holds the index, since it would see them as changed", async ({ box }) => {
    prepare(box, true)
    box.write(".git/index.lock", "")
    const editor = await box.editor()
    expect(await editor.run("git status")).toEqual([failure("index.lock")])
    box.sh("rm .git/index.lock")
    expect(await editor.run("git status")).toEqual([success("tree clean")])
    expect(flagged(box)).toBe("")
  })

  test("the flags that a killed agent left are taken off by the next git command", async ({ box }) => {
    const { editor, turn } = await duringCommit(box)
    editor.agent.kill("SIGKILL")
    await turn
    box.sh("rm -f .git/index.lock")
    expect(await (await box.editor()).run("git add -A && git diff --cached --name-only")).toEqual([
      { failed: false, text: "a.txt\n" },
    ])
    expect(flagged(box)).toBe("")
  })
})
