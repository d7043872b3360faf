/**
 * The tasks of the evaluation. Each is a folder in `eval/tasks` that holds the prompt (`prompt.md`), the repository as
 * the agent finds it (`project`), a check that is never copied there (`check/check.sh`) and the files that a reference
 * solution changes (`solution`).
 */
import { execFileSync, spawn } from "node:child_process"
import { cpSync, readdirSync, readFileSync } from "node:fs"
import { devNull } from "node:os"
import { join, resolve } from "node:path"

const CHECK_TIMEOUT_MS = 60_000
const DRAIN_TIMEOUT_MS = 1000
const MAX_OUTPUT_CHARS = 16_000

export interface Task {
  readonly name: string
  readonly prompt: string
  readonly folder: string
}

/** The tasks, easiest first. The working folder must be the project's root. */
export const loadTasks = (): ReadonlyArray<Task> => {
  const root = resolve("eval/tasks")
  return readdirSync(root, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name)
    .toSorted()
    .map((name) => {
      const folder = join(root, name)
      return { name, prompt: readFileSync(join(folder, "prompt.md"), "utf8").trim(), folder }
    })
}

/** Copies the task's project into the empty folder `cwd`, as a git repository with one commit. */
export const layOut = (task: Task, cwd: string, env: NodeJS.ProcessEnv): void => {
  cpSync(join(task.folder, "project"), cwd, { recursive: true })
  // An inherited GIT_DIR, as in a hook, would send the commit to another repository.
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("GIT_")))
  const gitEnv = { ...inherited, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" }
  const settings = [
    "user.name=Developer",
    "user.email=developer@example.com",
    "init.defaultBranch=main",
    `core.attributesFile=${devNull}`,
    `core.excludesFile=${devNull}`,
  ].flatMap((setting) => ["-c", setting])
  const git = (...args: Array<string>) =>
    execFileSync("git", [...settings, ...args], { cwd, env: gitEnv, stdio: "pipe" })
  git("init")
  git("add", "--all")
  git("commit", "--message", "Initial commit")
}

/** Judges the project in `cwd`, and then kills the check's process group. `output` is the end of what it printed. */
export const runCheck = (
  task: Task,
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<{ solved: boolean; output: string }> =>
  new Promise((done, fail) => {
    const script = join(task.folder, "check", "check.sh")
    const child = spawn("bash", [script], { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] })
    child.on("error", fail)
    const { pid } = child
    if (pid === undefined) return

    const pipes = [child.stdout, child.stderr]
    let output = ""
    for (const pipe of pipes) {
      pipe.setEncoding("utf8").on("data", (text: string) => (output = (output + text).slice(-MAX_OUTPUT_CHARS)))
    }

    const killGroup = () => {
      try {
        process.kill(-pid, "SIGKILL")
      } catch {
        // The group has no process left.
      }
    }
    process.on("exit", killGroup)
    let note = ""
    let timer = setTimeout(() => {
      note = `\nThe check was stopped after ${CHECK_TIMEOUT_MS / 1000} s.`
      killGroup()
    }, CHECK_TIMEOUT_MS)

    child.on("exit", () => {
      killGroup()
      process.off("exit", killGroup)
      clearTimeout(timer)
      // A process that left the group could hold the pipes open for ever.
      timer = setTimeout(() => pipes.forEach((pipe) => pipe.destroy()), DRAIN_TIMEOUT_MS)
    })
    child.on("close", (code) => {
      clearTimeout(timer)
      done({ solved: code === 0, output: output + note })
    })
  })

/** Lays the reference solution over the project in `cwd`, with the modes of its files. */
export const applySolution = (task: Task, cwd: string): void =>
  cpSync(join(task.folder, "solution"), cwd, { recursive: true })
