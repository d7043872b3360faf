import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Effect } from "effect"
import { afterAll, expect, test } from "vitest"
import { gitLineOf } from "../../../src/agent/permissions/git-line.ts"
import { analyse } from "../../../src/domain/shell/command-line.ts"
import { layerPlatform } from "../../../src/layers/platform.ts"

const top = realpathSync(mkdtempSync(join(tmpdir(), "tandem-test-")))
const root = join(top, "project")
const env = { HOME: top, PATH: process.env.PATH }
const git = (...args) => execFileSync("git", args, { cwd: top, env })
for (const folder of ["project", "project/nested", "other", "host", "host/guest"]) git("init", "--quiet", folder)
git("-C", "host/guest", "config", "filter.x.clean", "./program")
for (const folder of ["src", "planted"]) mkdirSync(join(root, folder))
writeFileSync(join(root, ".gitignore"), "planted\n")
writeFileSync(join(root, "a.txt"), "")
writeFileSync(join(root, "planted/.git"), "gitdir: ../../other/.git\n")
afterAll(() => rmSync(top, { recursive: true }))

const judge = async (line: string, cwd = root) => {
  const judging = gitLineOf(analyse(line, cwd, top), cwd, [cwd])
  const { gitFolder, discards } = await Effect.runPromise(Effect.provide(judging, layerPlatform({ env })))
  return { writes: gitFolder !== undefined, asks: discards }
}

test.for([
  "git add -A && git commit -qm 'do not --amend' && git status --short | head",
  `git commit -m "$(cat <<'EOF'\nA message\nEOF\n)"`,
  "git -c user.name=a -c user.email=a@b.test commit -am x",
  "cd src && git add *.ts",
  "git switch -c topic; git stash -u; git stash pop",
  "git checkout -b topic main && git checkout main && git merge --no-ff topic -m 'Merge it'",
  "git reset HEAD a.txt; git restore --staged a.txt; git rm --cached a.txt; git branch -d old",
  "git -C nested commit -m x",
  `git config user.name && git commit --message="$(cat m)" *.txt && git remote -v && git reflog -3`,
  "git clean -nd",
])("%j may write to its repository with no question", async (line) => {
  expect(await judge(line)).toEqual({ writes: true, asks: false })
})

test.for([
  "git reset --hard",
  "git reset --har HEAD",
  "git reset HEAD~2",
  "git reset $(echo --hard)",
  "git checkout a.txt",
  "git checkout -- .",
  "git restore src",
  "git clean -fd",
  "git commit --amend -m x",
  "git stash drop",
  "git clean -fd -enode_modules",
  "git clean -fd -e -n",
  "git restore -sSTABLE .",
  "git commit -m -m --amend",
  "git fetch --refmap=x origin dev",
  "git merge --abort",
  "git subtree push -P src origin main",
  "git -c alias.p=push p",
  "git branch -D topic",
  "git push origin main",
  "git rebase main",
  "git fetch origin +main:main",
  "npm test && git push",
  "timeout 9 git -C . clean -fdx",
  "sh -c 'git checkout .'",
])("%j asks", async (line) => {
  expect((await judge(line)).asks).toBe(true)
})

test.for([
  "npm test && git commit -am x",
  "git add . && echo x > .git/HEAD",
  "git -c alias.x='!rm -rf .git' x",
  "git -c core.hooksPath=evil commit",
  "GIT_EDITOR=./evil git commit",
  "git diff --output=.git/HEAD",
  "git fetch --upload-pack=./evil .",
  "git config core.fsmonitor ./evil",
  "./git add .",
  "printf %n PATH; git status",
  "git merge -s planted topic",
  "git -C nested status && git add .",
  "git -C ../other add .",
  "git -C planted add .",
])("%j leaves every repository read-only", async (line) => {
  expect((await judge(line)).writes).toBe(false)
})

test("a nested repository whose settings name a program makes even a status ask", async () => {
  expect(await judge("git status", join(top, "host"))).toEqual({ writes: true, asks: true })
})

test("from a folder below the repository's top, git may commit but not switch to other files", async () => {
  const lines = ["git commit -m x", "git switch -c topic", "git switch main", "git merge topic"]
  const verdicts = await Promise.all(lines.map((line) => judge(line, join(root, "src"))))
  expect(verdicts.map(({ writes }) => writes)).toEqual([true, true, false, false])
})
