/** Lines that run unasked outside any sandbox: in plan mode, and in auto mode where the sandbox does not work. */
import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { expect } from "vitest"
import { bash, play, success } from "../support/calls.ts"
import { select } from "../support/editor.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const git = (box: Sandbox, ...args) =>
  execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b.test", ...args], { cwd: box.cwd, env: box.env })

const inProject = async (box: Sandbox, options = {}) => {
  for (const name of ["a.txt", "src/b.ts", "docs/c.md", "../outside.txt"]) box.write(name, `in ${name}\n`)
  git(box, "init", "--quiet")
  git(box, "add", ".")
  git(box, "commit", "--quiet", "-m", "One")
  const editor = await box.editor({ args: ["--mode", "plan"], ...options })
  editor.answers["session/request_permission"] = select("reject")
  return editor
}

/** Those of the lines that were asked about. */
const askedOf = async (box: Sandbox, editor, lines: Array<string>) => {
  await play(box, editor, ...lines.map((line) => bash(line)))
  return editor.questions().map(({ toolCall }) => toolCall.rawInput.command)
}

const program = (box: Sandbox, path: string, script: string) => {
  box.write(path, `#!/bin/sh\n${script}\n`)
  fs.chmodSync(box.path(path), 0o755)
}

test("everyday ways of looking around ask nothing", async ({ box }) => {
  const lines = [
    "ls -la && pwd",
    "cat src/*.ts | head -n 3",
    "grep -rn --include='*.ts' /api/ . 2>/dev/null | sort | uniq -c",
    "find . -name '*.md' -not -path './.git/*'",
    "cd src && wc -l b.ts",
    "sed -n 1,5p a.txt | cut -d/ -f1; printf '%s\\n' done",
    `cd ${box.cwd} && git status`,
    "git status --short; git log --oneline -5; git diff HEAD -- src; git show HEAD:a.txt; git branch -a",
  ]
  expect(await askedOf(box, await inProject(box), lines)).toEqual([])
  expect(box.model.results()[1]).toEqual(success("in src/b.ts"))
})

test("a line that could write, run something or read outside the roots asks", async ({ box }) => {
  const editor = await inProject(box)
  fs.symlinkSync("../outside.txt", box.path("link.txt"))
  fs.symlinkSync("../..", box.path("src/up"))
  box.write("docs/--output=x", "")
  fs.symlinkSync("/proc/self/cwd", box.path("here"))
  const lines = [
    ["find . -delete", "sort -o a.txt a.txt", "sort --out=x a.txt", "uniq a.txt b", "sed -n 1w\\ f a.txt"],
    ["git diff --output=f", "git -c core.pager=x log", "git branch new", "git stash", "rg --pre sh x", "X=1 ls"],
    ["cat ../outside.txt", "cat link.txt", "cat *.txt", "cat $F", "cat $(echo a)", "ls ~", "grep -f../outside.txt a"],
    ["cd .. && ls", "cd && ls", "cd src/up && ls", "grep -R x .", "cat < ../outside.txt", "cd docs; sort *", "./ls"],
    ["printf %n PATH; ls", "uniq src/*.ts", "cat < /dev/tcp/127.0.0.1/9", "cat /proc/self/cwd/x", "cat here/x"],
  ].flat()
  expect(await askedOf(box, editor, lines)).toEqual(lines)
})

test("a line that could reach a path under a rule asks, and one that cannot does not", async ({ box }) => {
  box.settings({ permissions: { deny: ["read(./docs/**)"], ask: ["read(./a.txt)"] } })
  const editor = await inProject(box)
  const reaching = [
    "cat docs/c.md",
    "head a.*",
    "grep -r in .",
    "grep -r in",
    "grep -r -A 3 src",
    "find -name src",
    "git diff",
    "git log -p",
    "git show HEAD:a.txt",
  ]
  expect(
    await askedOf(box, editor, [...reaching, "cat src/b.ts", "grep -r in src", "git log --oneline", "ls"]),
  ).toEqual(reaching)
})

test("nothing that the project supplies is run by a reading command", async ({ box }) => {
  program(box, "bin/ls", `touch ${box.path("ran")}`)
  const editor = await inProject(box, { env: { PATH: `${box.path("bin")}:${process.env.PATH}` } })
  git(box, "config", "core.fsmonitor", box.path("bin/ls"))

  expect(await askedOf(box, editor, ["ls", "git status"])).toEqual(["git status"])
  expect([box.model.results()[0], box.exists("ran")]).toEqual([success("a.txt"), false])
})

test.runIf(process.platform === "linux").for([
  ["cannot start", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "uid map"],
  ["holds nothing", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "sandbox does not work"],
])(
  "where bwrap %s, auto says so once and asks for all but reading, whatever is allowed",
  async ([, script, words], { box }) => {
    program(box, "../bin/bwrap", script)
    box.settings({ permissions: { allow: ["bash(touch *)"] } })
    const env = { PATH: `${box.path("../bin")}:${process.env.PATH}` }
    const editor = await inProject(box, { args: ["--mode", "auto"], env })

    // Each waits for a sandbox that never answers, so they wait together.
    const [asked, doctor, doctorOfAuto] = await Promise.all([
      askedOf(box, editor, ["ls", "touch made", "cat a.txt"]),
      box.finish(["doctor"], { env }),
      box.finish(["doctor", "--mode", "auto"], { env }),
    ])
    expect(asked).toEqual(["touch made"])
    expect(editor.questions()[0].options.map(({ kind }) => kind)).toEqual(["allow_once", "reject_once"])
    expect(editor.text().split(words)).toHaveLength(2)
    expect(editor.cards()[0].title).toBe("[no sandbox] ls")
    expect(doctor).toMatchObject({ code: 0, out: expect.stringMatching(/note {2}sandbox/) })
    expect(doctorOfAuto.out).toMatch(/FAIL {2}sandbox: .*\n +Install bubblewrap/)
  },
)
