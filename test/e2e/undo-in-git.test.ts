import * as fs from "node:fs"
import { expect } from "vitest"
import { bash, play } from "../support/calls.ts"
import { call } from "../support/model-server.ts"
import { pidIn, test } from "../support/test.ts"
import { COMMIT, contentsBelow, say, tree, turn, userRuns } from "../support/undo.ts"

const YES = { args: ["--yes"] }
/** Git then trusts what it has on record of the files, as it does in any project that is not a second old. */
const AGED = "find . -name .git -prune -o -type f -exec touch -d 2020-01-01 {} +"
const CRLF = "printf 'one\\r\\ntwo\\r\\n' > a"

test.for([
  ["line ends that attributes convert", `echo '* text=auto' > .gitattributes; ${CRLF}; ${AGED}; ${COMMIT}`],
  ["line ends that autocrlf converts", `git config --global core.autocrlf true; ${CRLF}; ${AGED}; ${COMMIT}`],
  [
    "a filter that keeps the size",
    `git config --global filter.up.clean 'tr a-z A-Z'; echo 'a filter=up' > .gitattributes; echo low > a; ${AGED}; ${COMMIT}`,
  ],
  ["uncommitted and staged changes", `echo 1 | tee a b; ${AGED}; ${COMMIT}; echo 2 | tee a b; git add b`],
  [
    "a file that git is told not to look at",
    `echo 1 | tee a b; ${AGED}; ${COMMIT}; git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 2 | tee a b`,
  ],
  [
    "a conflict",
    `echo 1 > a; ${COMMIT}; git checkout -qb x; echo 2 > a; git commit -qam 2; git checkout -q -; echo 3 > a; git commit -qam 3; git merge x || true`,
  ],
  ["a split index", `echo 1 > a; ${AGED}; ${COMMIT}; git update-index --split-index`],
  ["SHA-256 objects", `git init -q --object-format=sha256; echo 1 > a; ${AGED}; ${COMMIT}`],
  ["no commit yet", "git init -q; echo 1 > a"],
  ["a damaged index", `echo 1 > a; ${COMMIT}; echo junk > .git/index`],
  [
    "a tracked file that a pattern ignores",
    `mkdir build; echo 1 > build/a; ${AGED}; ${COMMIT}; echo build > .gitignore`,
  ],
  [
    "a submodule",
    `(mkdir ../lib; cd ../lib; echo 1 > a; ${COMMIT}); ${COMMIT}; git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm two`,
  ],
  ["a linked worktree", `(mkdir ../main; cd ../main; echo 1 > a; ${COMMIT}; git worktree add -q ../project)`],
  ["its root above the session's folder", `echo 1 | tee a ../other; ${AGED}; cd ..; echo home > .gitignore; ${COMMIT}`],
])("undo restores every byte in a repository with %s", async ([, setup], { box }) => {
  userRuns(box, setup)
  const before = tree(box.cwd)
  const editor = await box.editor(YES)
  for (const action of ["-exec sh -c 'echo changed >> $0' {} ';'", "-exec rm {} +"]) {
    await turn(box, editor, "Go.", bash(`find . -name .git -prune -o -type f ${action}; echo made > made`))
    const said = await say(editor, "/undo")
    expect(tree(box.cwd), said).toEqual(before)
  }
})

test("what git can give back is not copied until a turn changes it, and then outlasts the repository", async ({
  box,
}) => {
  userRuns(box, `echo TOUCHED > a; echo SPARED > b; ${AGED}; ${COMMIT}`)
  const editor = await box.editor(YES)
  await turn(box, editor, "Go.", bash("rm a"))
  expect(contentsBelow(box.home).filter((content) => /^(TOUCHED|SPARED)/.test(content))).toEqual(["TOUCHED\n"])
  fs.rmSync(box.path(".git"), { recursive: true })
  await editor.prompt("/undo")
  expect(box.read("a")).toBe("TOUCHED\n")
})

test("a turn that removes the repository with its files is told as lost, and not as restored", async ({ box }) => {
  userRuns(box, `echo 1 > a; ${AGED}; ${COMMIT}`)
  const editor = await box.editor(YES)
  await turn(box, editor, "Go.", bash("tar cf all.tar .git a; rm -rf .git a"))
  expect(await say(editor, "/undo")).toMatch(
    /Could not restore `a`[^]*Could not restore `.git`[^]*Left `all.tar` alone/,
  )
})

test("undo restores the files of a turn that committed and switched branches, and names HEAD", async ({ box }) => {
  userRuns(box, `echo 1 > a; ${COMMIT}; git branch -m main; git config user.name a; git config user.email a@b.test`)
  const editor = await box.editor(YES)
  await turn(box, editor, "Go.", bash("git switch -qc topic; echo 2 | tee a b; git add .; git commit -qm two"))
  expect(await say(editor, "/undo")).toMatch(/HEAD from `main at \w+` to `topic at \w+`/)
  expect([Object.keys(tree(box.cwd)), box.read("a"), userRuns(box, "git show HEAD:a")]).toEqual([["a"], "1\n", "2\n"])
})

test("a killed turn is undone from git", async ({ box }) => {
  userRuns(box, `echo '* text=auto' > .gitattributes; ${CRLF}; echo 1 > b; ${AGED}; ${COMMIT}`)
  const before = tree(box.cwd)
  const first = await box.editor(YES)
  box.model.will(bash("rm a b; echo $$ > ../pid; sleep 600"))
  first.prompt().catch(() => {})
  await pidIn(box, "../pid")
  await first.crash()
  await first.agent.ended
  await (await box.editor({ session: { sessionId: first.sessionId } })).prompt("/undo")
  expect(tree(box.cwd)).toEqual(before)
})

test("git that runs unasked executes nothing of the repository's, and is not the project's own", async ({ box }) => {
  const mark = `touch ${box.root}/ran`
  for (const name of ["planted", "bin/git", "hooks/post-index-change", "hooks/reference-transaction"]) {
    box.write(name, `#!/bin/sh\n${mark}; cat\n`)
    fs.chmodSync(box.path(name), 0o755)
  }
  const settings = ["core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "core.pager"]
  const plant = `${settings.map((key) => `git config ${key} ${box.path("planted")}`).join("; ")}; git config core.hooksPath ${box.path("hooks")}`
  userRuns(
    box,
    `echo '* filter=x diff=x' > .gitattributes; for n in $(seq 600); do echo 1 > f$n; done; ${COMMIT}; ${plant}; touch f*`,
  )
  userRuns(box, `mkdir nested; cd nested; cp ../.gitattributes ../f1 .; ${COMMIT}; ${plant}; touch f1`)
  const editor = await box.editor({ ...YES, env: { PATH: `${box.path("bin")}:.:${process.env.PATH}` } })
  await play(box, editor, bash("echo 2 | tee f1 nested/f1"), call("grep", { pattern: "2" }))

  expect(await say(editor, "/undo")).toContain("Restored 2 files")
  expect(box.exists("../ran")).toBe(false)
})

test.for([
  [
    "an ignore file above the repository",
    `${COMMIT}; echo '*' > ../.gitignore; echo '*' > ../.ignore`,
    ["a.txt", "sub/b.txt"],
  ],
  [
    "a tracked file that a pattern ignores",
    `ln -s ../../secret sub/link.txt; ${COMMIT}; echo sub > .gitignore; echo NEEDLE > sub/c.txt`,
    ["a.txt", "sub/b.txt"],
  ],
  [
    "the repository's own excludes",
    "git init -q; echo b.txt > ../list; git config core.excludesFile $PWD/../list",
    ["a.txt"],
  ],
  ["a repository that ignores the whole project", "git init -q ..; echo '*' > ../.gitignore", ["a.txt", "sub/b.txt"]],
  ["no repository", "echo sub > .gitignore", ["a.txt"]],
])("search finds what git would, with %s", async ([, setup, expected], { box }) => {
  userRuns(box, `mkdir sub; echo NEEDLE | tee a.txt sub/b.txt ../secret; ${String(setup)}`)
  const results = await play(
    box,
    await box.editor(),
    call("grep", { pattern: "NEEDLE", files_only: true }),
    call("glob", { pattern: "*.txt" }),
  )
  expect(results.map(({ text }) => text.split("\n"))).toEqual([expected, expected])
})
