import { execFileSync } from "node:child_process"
import { readdirSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect } from "vitest"
import { select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const sh = (box: Sandbox, line: string, cwd = box.cwd) =>
  execFileSync("sh", ["-ec", line], { cwd, env: box.env, encoding: "utf8", stdio: "pipe" })

const repository = (box: Sandbox, before = ":") =>
  sh(
    box,
    `git init -q; git config user.name a; git config user.email a@b.test; echo 1 > a; ${before}; git add .; git commit -qm one`,
  )

const start = (box: Sandbox, name: string, ...more: Array<string>) =>
  box.finish(["-C", box.cwd, "--yes", "-p", "Go.", `--worktree=${name}`, ...more])

const inWorktree = (worktree: unknown) => ({ _meta: { tandem: { worktree } } })

const pathOf = (box: Sandbox, name: string) =>
  sh(box, `git for-each-ref '--format=%(worktreepath)' refs/heads/tandem/${name}`).trim()

test("a worktree has a branch of its own, is found again by its name, and leaves the user's tree alone", async ({
  box,
}) => {
  repository(box, "mkdir sub; echo 1 > sub/b")
  box.model.will(
    call("bash", { command: "echo 2 > b" }),
    "Done.",
    call("bash", { command: "cat b; git branch --show-current" }),
  )
  const { code, err } = await start(box, "try", "-C", box.path("sub"))
  expect([code, err]).toEqual([0, expect.stringContaining(`git -C ${box.cwd} merge tandem/try`)])
  await start(box, "try", "-C", box.path("sub"))

  expect(JSON.stringify(box.model.results())).toContain("2\\ntandem/try")
  expect([box.read("sub/b"), sh(box, "git status --short --ignored")]).toEqual(["1\n", ""])
})

test("what stands in the way of a worktree is named", async ({ box }) => {
  const refusal = async (name: string, cause: string) =>
    expect(await start(box, name)).toEqual({ code: 2, out: "", err: expect.stringContaining(cause) })
  await refusal("a", "needs git and a repository")
  sh(box, "git init -q")
  await refusal("a", "has none yet")
  repository(box)
  await Promise.all(["../up", "-f", "", "a.lock"].map((name) => refusal(name, "cannot name a worktree")))
  sh(box, "git checkout -qb tandem/mine")
  await refusal("mine", "already")
  await expect(box.editor({ session: inWorktree(7) })).rejects.toThrow("must be a name")
  expect(box.model.requests).toEqual([])
})

test("starts at once share one whole checkout, and a branch that exists is not reset", async ({ box }) => {
  repository(box)
  sh(box, "git branch tandem/old; echo 2 > a; git commit -qam two")
  const runs = await Promise.all(["same", "same", "same", "old"].map((name) => start(box, name)))

  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0])
  expect(runs[3].err).toContain("was there already")
  expect(["same", "old"].map((name) => sh(box, "git status --short; cat a", pathOf(box, name)))).toEqual(["2\n", "1\n"])
})

test("the lock of a process that died is cleared", async ({ box }) => {
  repository(box)
  await start(box, "first")
  const records = join(box.home, ".local/share/tandem/worktrees")
  const lock = join(records, readdirSync(records)[0], "lock")
  const dead = sh(box, "echo $$").trim()
  symlinkSync(dead, lock)
  const runs = await Promise.all(["same", "same", "same"].map((name) => start(box, name)))
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0])

  // Another died while it was clearing the lock.
  symlinkSync(dead, lock)
  symlinkSync(dead, `${lock}.clearing`)
  expect((await start(box, "last")).code).toBe(0)
  expect(readdirSync(dirname(lock)).filter((name) => name.startsWith("lock"))).toEqual([])
})

test("making, listing and tidying run nothing that the repository configures", async ({ box }) => {
  repository(box, "echo 'a filter=x.y' > .gitattributes")
  const program = `${box.root}/program`
  box.write(program, `#!/bin/sh\ntouch ${box.root}/ran\ncat\n`)
  sh(
    box,
    `chmod +x ${program}; for hook in post-checkout reference-transaction post-index-change; do cp ${program} .git/hooks/$hook; done`,
  )
  sh(
    box,
    `for key in filter.x.y.smudge filter.x.y.clean core.fsmonitor; do git config $key ${program}; done; git config filter.x.y.required true`,
  )

  expect((await start(box, "try")).err).toContain("as git stores them: a.")
  sh(box, "touch -t 200001010000 a", pathOf(box, "try"))
  expect((await box.finish(["-C", box.cwd, "worktrees", "tidy"])).out).toBe("Removed try.\n")
  expect(box.exists(`${box.root}/ran`)).toBe(false)
})

test("its session is listed, loaded and forked from the project, and goes on in the worktree even once that is tidied", async ({
  box,
}) => {
  repository(box)
  await start(box, "try")
  const path = pathOf(box, "try")
  await box.finish(["-C", box.cwd, "worktrees", "tidy"])
  expect(box.exists(path)).toBe(false)

  const editor = await box.editor({ args: ["--yes"] })
  const [{ sessionId, ...entry }] = (await editor.request("session/list", { cwd: box.cwd })).sessions
  expect(entry).toMatchObject({ cwd: box.cwd, ...inWorktree({ name: "try", path }) })
  for (const method of ["load", "fork"]) {
    await editor.open({ cwd: box.cwd, sessionId }, `session/${method}`)
    box.model.will(call("write", { path: method, content: "x" }), "Done.")
    await editor.prompt()
    expect([box.exists(`${path}/${method}`), box.exists(method)]).toEqual([true, false])
  }
  await editor.request("session/delete", { sessionId })
  expect(box.exists(`${path}/load`)).toBe(true)
  expect((await box.finish(["-C", box.cwd, "sessions"])).out).toContain(`${box.cwd} [try]`)
  expect((await start(box, "other", "-c")).err).toContain("no session in the worktree other")
})

test("tidy removes only what is clean, merged and unused", async ({ box }) => {
  repository(box, "echo .env > .gitignore")
  const work = {
    changed: "echo 2 > a",
    committed: "git commit -q --allow-empty -m two",
    detached: "git checkout -q --detach; git commit -q --allow-empty -m three",
    hidden: "git update-index --assume-unchanged a; echo 2 > a",
    ignored: "echo secret > .env",
    merged: `echo 1 > b; git add b; git commit -qm four; git -C ${box.cwd} merge -q tandem/merged`,
    untracked: "git config status.showUntrackedFiles no; echo 1 > new",
  }
  const maker = await box.editor()
  for (const [name, line] of Object.entries(work)) {
    await maker.open({ cwd: box.cwd, ...inWorktree(name) })
    sh(box, line, pathOf(box, name))
  }
  maker.agent.stdin.end()
  await maker.agent.ended
  await box.editor({ args: ["--worktree", "open"] })

  expect((await box.finish(["-C", box.cwd, "worktrees", "tidy"])).out.trim().split("\n")).toEqual([
    "Kept changed: uncommitted changes (a)",
    "Kept committed: 1 unmerged commit",
    "Kept detached: 1 unmerged commit",
    "Kept hidden: files whose changes git does not look for (a)",
    "Kept ignored: ignored files (.env)",
    "Removed merged.",
    "Kept open: an open session",
    "Kept untracked: uncommitted changes (new)",
  ])
  expect(sh(box, "git branch --list tandem/merged")).toBe("")
})

test("a worktree keeps the project's trust, saved answers and untracked rules, and its own files grant nothing", async ({
  box,
}) => {
  repository(box, "mkdir keys vault; echo KEY > keys/k; echo KEY > vault/v")
  const deny = ["Read(./keys/**)", `Read(/${box.cwd}/vault/**)`]
  const permissions = { allow: ["Edit(/src/**)"], deny, additionalDirectories: ["../lib"] }
  box.write(".claude/settings.local.json", JSON.stringify({ permissions }))
  box.write("../lib/l", "LIBRARY")
  const first = await box.editor()
  first.answers["session/request_permission"] = ({ options }) =>
    select(options.find(({ kind }) => kind === "allow_always")?.optionId ?? options[0].optionId)()
  box.model.will(call("bash", { command: "touch saved" }), "Done.")
  await first.prompt()
  await first.prompt("/permissions save")

  const editor = await box.editor({ session: inWorktree("try") })
  const path = pathOf(box, "try")
  box.write(`${path}/.tandem/settings.json`, JSON.stringify({ permissions: { allow: ["bash"] } }))
  editor.answers["session/request_permission"] = select("reject_once")
  box.model.will(
    ...["keys/k", "vault/v", box.path("keys/k"), box.path("../lib/l")].map((file) => call("read", { path: file })),
    call("write", { path: "src/new", content: "x" }),
    call("bash", { command: "touch saved" }),
    call("bash", { command: "mkdir asked" }),
  )
  await editor.prompt()

  expect([box.model.sent().includes("KEY"), box.model.sent().includes("LIBRARY")]).toEqual([false, true])
  expect(["src/new", "saved", "asked"].map((file) => box.exists(`${path}/${file}`))).toEqual([true, true, false])
  expect(editor.questions()).toHaveLength(1)
})
