import { execFileSync, spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { basename, join } from "node:path"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { applySolution, layOut, loadTasks, runCheck, type Task } from "../../eval/task.ts"

const installed = (command: string) => spawnSync(command, ["--version"]).status === 0
const hasBash = installed("bash")
const hasGit = installed("git")
const hasPython = installed("python3")

const scratch = () => {
  const root = mkdtempSync(join(tmpdir(), "tandem-task-"))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  const cwd = join(root, "the project")
  const home = join(root, "home")
  mkdirSync(cwd)
  mkdirSync(home)
  return { root, cwd, env: { PATH: process.env.PATH, HOME: home, TMPDIR: root } }
}

for (const task of loadTasks()) {
  const files = readdirSync(join(task.folder, "project"), { recursive: true, encoding: "utf8" })
  const visibleTests = files.filter((file) => /^test_.*\.py$|\.test\.js$/.test(basename(file)))
  const needsPython = files.some((file) => file.endsWith(".py"))

  describe.skipIf(!hasBash || !hasGit || (needsPython && !hasPython))(task.name, () => {
    it("fails as given, and passes with the reference solution", async () => {
      const { cwd, env } = scratch()
      layOut(task, cwd, env)
      expect((await runCheck(task, cwd, env)).solved).toBe(false)
      applySolution(task, cwd)
      const { solved, output } = await runCheck(task, cwd, env)
      expect(solved, output).toBe(true)
    })

    if (visibleTests.length === 0) return
    it("is not solved by emptying its tests", async () => {
      const { cwd, env } = scratch()
      layOut(task, cwd, env)
      for (const file of visibleTests) writeFileSync(join(cwd, file), "")
      expect((await runCheck(task, cwd, env)).solved).toBe(false)
    })
  })
}

describe.skipIf(!hasGit)("layOut", () => {
  it("commits the project alone, whatever the user's git configuration", () => {
    const { root, cwd, env } = scratch()
    const task = { name: "crlf", prompt: "", folder: join(root, "task") }
    mkdirSync(join(task.folder, "project"), { recursive: true })
    writeFileSync(join(task.folder, "prompt.md"), "")
    writeFileSync(join(task.folder, "project", "a.txt"), "one\r\n")
    writeFileSync(join(env.HOME, ".gitconfig"), "[commit]\ngpgsign = true\n[core]\nautocrlf = true\n")
    layOut(task, cwd, { ...env, GIT_DIR: join(root, "elsewhere") })
    const git = (...args: Array<string>) => execFileSync("git", args, { cwd, env, encoding: "utf8" })
    expect(readdirSync(cwd).toSorted()).toEqual([".git", "a.txt"])
    expect(git("rev-list", "--count", "main")).toBe("1\n")
    expect(git("show", "main:a.txt")).toBe("one\r\n")
  })
})

describe.skipIf(!hasBash)("runCheck", () => {
  const withCheck = (folder: string, script: string): Task => {
    mkdirSync(join(folder, "check"))
    writeFileSync(join(folder, "check", "check.sh"), script)
    return { name: "check", prompt: "", folder }
  }

  it("keeps only the end of a flood", async () => {
    const { root, cwd, env } = scratch()
    const { output } = await runCheck(withCheck(root, "yes | head -c 1000000; echo end"), cwd, env)
    expect(output.length).toBeLessThan(20_000)
    expect(output).toMatch(/end\n$/)
  })

  it("kills what the check leaves running", async () => {
    const { root, cwd, env } = scratch()
    execFileSync("mkfifo", ["held"], { cwd })
    // Reading a FIFO ends only when no process has it open for writing.
    const released = readFile(join(cwd, "held"), "utf8")
    expect((await runCheck(withCheck(root, "exec 3> held; sleep 100 &"), cwd, env)).solved).toBe(true)
    expect(await released).toBe("")
  })

  it("stops a check after a minute", async () => {
    const { root, cwd, env } = scratch()
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] })
    onTestFinished(() => void vi.useRealTimers())
    const result = runCheck(withCheck(root, "sleep 100"), cwd, env)
    vi.advanceTimersByTime(60_000)
    expect(await result).toEqual({ solved: false, output: expect.stringContaining("stopped after 60 s") })
  })
})
