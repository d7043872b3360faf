import { expect } from "vitest"
import { bash, write } from "../support/calls.ts"
import { test } from "../support/test.ts"
import { COMMIT, say, turn, userRuns } from "../support/undo.ts"

const YES = { args: ["--yes"] }

test("/diff joins the turns' changes, by tools and commands, and leaves out the user's", async ({ box }) => {
  userRuns(box, "echo 1 > a; echo gone > b; echo x > run; seq 20 > shared; echo same > back")
  const editor = await box.editor(YES)
  await turn(
    box,
    editor,
    "One.",
    write("a", "2\n"),
    bash("rm b; chmod 755 run; printf '\\0' > bin; echo END >> shared; echo y > back"),
  )
  userRuns(box, "echo MINE > mine; { echo MINE; cat shared; } > t; mv t shared")
  await turn(box, editor, "Two.", bash("echo '```' > a; echo MORE >> shared; echo same > back"))
  await turn(box, editor, "Three.", write("undone", "x"))
  await editor.prompt("/undo")
  const requests = box.model.requests.length

  const all = await say(editor, "/diff")
  expect(all).toMatch(
    /changed 5 files:\n\n- `a`: \+1 -1\n- `b`: deleted, \+0 -1\n- `bin`: created; binary\n- `run`: mode 644 to 755\n- `shared`: \+1 -0\n- `shared`: \+1 -0/,
  )
  expect(all).toContain("````diff\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+```\n````")
  expect(all).not.toMatch(/MINE|undone|back/)
  expect(await say(editor, "/diff last")).toMatch(/last turn changed 3 files[^]*-2\n/)
  expect(box.model.requests).toHaveLength(requests)
})

test("/review gives the model the session's diff, less what it may not read, and a user's own /diff wins", async ({
  box,
}) => {
  box.settings({ permissions: { deny: ["read(secret)"] } })
  box.write(".claude/commands/diff.md", "MY-OWN-DIFF")
  box.write("make.sh", "echo HIDDEN > secret; echo SHOWN > a")
  const editor = await box.editor(YES)
  await turn(box, editor, "Go.", bash("sh make.sh"))
  await editor.prompt("/review the error paths")
  expect(box.model.sent()).toMatch(/Review the changes of this session.*the error paths.*\+SHOWN/)
  expect(box.model.sent()).not.toContain("HIDDEN")
  await editor.prompt("/diff")
  expect(box.model.sent()).toContain("MY-OWN-DIFF")
})

test.for([
  ["topic", "main"],
  ["topic", "topic"],
  ["main", "topic"],
  ["main", "main...topic"],
])(
  "on %s, /review %s has the branch's own work, and runs none of git's programs",
  async ([current, named], { box }) => {
    box.settings({ permissions: { deny: ["read(secret)"] } })
    userRuns(
      box,
      `echo '* diff=x' > .gitattributes; ${COMMIT}; git branch -M main; git switch -qc topic; echo OURS | tee a; echo HIDDEN > secret; ${COMMIT}
    git switch -q main; echo THEIRS > b; ${COMMIT}; git switch -q ${current}
    git config diff.x.textconv 'touch ../ran'; git config diff.external 'touch ../ran'`,
    )
    await (await box.editor()).prompt(`/review ${named}`)
    expect([box.model.sent().match(/OURS|THEIRS|HIDDEN/g), box.exists("../ran")]).toEqual([["OURS"], false])
  },
)
