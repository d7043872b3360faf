/** Whether git would run a program that a repository's own settings name. A command can write those of any that it makes. */
import { Effect } from "effect"
import { join } from "../../domain/path.ts"
import { Disk } from "../../services/disk.ts"
import { Git, type GitError, hasDotGit } from "../../services/git.ts"

/** With these, even `git status` or `git diff` runs one, or looks somewhere else. */
const RUNS_A_PROGRAM =
  /^(local|worktree)\t(core\.(fsmonitor|worktree)|filter\..*\.(clean|smudge|process)|(diff|merge)\.(external|.*\.(command|textconv|driver))|gpg\..*program|extensions\.partialclone|remote\..*\.promisor)=/
const HARMLESS = /^\w+\t(filter\.lfs\.\w+=git-lfs [\w %-]+|core\.fsmonitor=(true|false)?)$/
const MAX_NESTED = 50

const linesFrom = (
  args: string,
  cwd: string,
  roots: ReadonlyArray<string>,
  end: string,
): Effect.Effect<ReadonlyArray<string>, GitError, Git> =>
  Git.use((git) =>
    Effect.map(git.run({ args: args.split(" "), cwd, roots }), (output) => new TextDecoder().decode(output).split(end)),
  )

const namesProgram = Effect.fnUntraced(function* (top: string, roots: ReadonlyArray<string>) {
  const settings = yield* linesFrom("config --list --show-scope", top, roots, "\n")
  const [actualTop] = settings.some((line) => line.includes("\tcore.worktree="))
    ? yield* linesFrom("rev-parse --show-toplevel", top, roots, "\n")
    : []
  // A submodule's settings name its own folder.
  const isOwnFolder = (line: string): boolean => line.includes("\tcore.worktree=") && actualTop === top
  return settings.some((line) => RUNS_A_PROGRAM.test(line) && !HARMLESS.test(line) && !isOwnFolder(line))
})

/** Its submodules, and the repositories that it could take in as such. Git looks into each when it gives a status. */
const nestedIn = Effect.fnUntraced(function* (top: string, roots: ReadonlyArray<string>) {
  const disk = yield* Disk
  const entries = yield* linesFrom("ls-files -z --stage --others --exclude-standard", top, roots, "\0")
  const folders = entries.flatMap(
    (entry) => /^160000 [^\t]*\t(.*)/s.exec(entry)?.[1] ?? (entry.endsWith("/") ? entry.slice(0, -1) : []),
  )
  return yield* Effect.filter(
    folders.map((folder) => join(top, folder)),
    (folder) => hasDotGit(disk, folder),
  )
})

/** Where git cannot say, the answer is yes. */
export const nestedRunsProgram = Effect.fnUntraced(
  function* (top: string, roots: ReadonlyArray<string>): Effect.fn.Return<boolean, GitError, Disk | Git> {
    const pending = yield* nestedIn(top, roots)
    for (const folder of pending) {
      if (pending.length > MAX_NESTED || (yield* namesProgram(folder, roots))) return true
      pending.push(...(yield* nestedIn(folder, roots)))
    }
    return false
  },
  Effect.orElseSucceed(() => true),
)

/** The same, and of the repository itself. */
export const runsProgram = (top: string, roots: ReadonlyArray<string>): Effect.Effect<boolean, never, Disk | Git> =>
  Effect.flatMap(
    Effect.orElseSucceed(namesProgram(top, roots), () => true),
    (does) => (does ? Effect.succeed(true) : nestedRunsProgram(top, roots)),
  )
