/**
 * What one command may do with git. A line made only of git and reading commands may write to its repository. To any
 * other, every repository is read-only. Either way git must not take a file that is hidden from it for changed.
 */
import { Effect, Exit, Scope, type Semaphore, Stream } from "effect"
import { type GitFolders, gitFoldersOf } from "../../agent/permissions/git-folders.ts"
import { basename } from "../../domain/path.ts"
import type { Placement } from "../../domain/permissions/rules.ts"
import type { Hidden, Place, SandboxView } from "../../domain/sandbox/confinement.ts"
import { quoted } from "../../domain/shell/words.ts"
import { oneLine } from "../../domain/text.ts"
import type { Disk } from "../../services/disk.ts"
import type { Git } from "../../services/git.ts"
import type { Environment } from "../../services/host.ts"
import { type Child, Processes } from "../../services/processes.ts"
import { SandboxError } from "../../services/sandbox.ts"
import { attempt } from "./attempt.ts"
import { guardGit } from "./git-guard.ts"
import { excludesFor, falseChangesIn, skippingHidden } from "./hidden-from-git.ts"
import type { Protected } from "./protected-paths.ts"

/** Starts a line under the command's own confinement. */
export type RunLine = (line: string) => Effect.Effect<Child, SandboxError, Scope.Scope>

export interface GitAccess {
  readonly writable: ReadonlyArray<Place>
  /** What stays read-only inside those. */
  readonly readOnly: ReadonlyArray<Place>
  readonly hidden: ReadonlyArray<Hidden>
  readonly env: Environment
  /** The line as it is to be run. */
  readonly line: string
  /** Unless this succeeds, the command must not run. */
  readonly before: (run: RunLine) => Effect.Effect<void, SandboxError>
  /** Gives the warnings for the user. */
  readonly after: (run: RunLine) => Effect.Effect<ReadonlyArray<string>>
  /** For the model, where git's output would mislead it. */
  readonly notes: (output: string) => ReadonlyArray<string>
}

export interface GitAccessOptions {
  readonly line: string
  readonly placement: Placement
  readonly view: SandboxView
  /** Those of the session's roots. */
  readonly repositories: ReadonlyArray<GitFolders>
  readonly places: ReadonlyArray<Protected>
  /** Held while hidden files are flagged in an index, since one line's end would take off another's flags. */
  readonly flagging: Semaphore.Semaphore
}

/** All that a git line starts ends with it, so git must not begin its housekeeping or its watcher in the background. */
const GIT_LINE_SETTINGS = {
  GIT_CONFIG_PARAMETERS: "'gc.auto=0' 'maintenance.auto=false' 'core.fsmonitor=false'",
}

/**
 * A git line's `PATH` has no folder that a command can write. Hooks need those, as for a linter in `.venv/bin`, so git
 * gets them back, after the rest.
 */
const withProjectPrograms = (line: string, { PATH = "" }: Environment, users: Environment): string => {
  const kept = PATH.split(":")
  const dropped = (users.PATH ?? "").split(":").filter((folder) => folder !== "" && !kept.includes(folder))
  return dropped.length === 0
    ? line
    : `git() { PATH=${quoted([[...kept, ...dropped].join(":")])} command git "$@"; }; ${line}`
}

const changeIndex = Effect.fnUntraced(function* (run: RunLine, line: string) {
  const { stdout, exit } = yield* run(line)
  const output = yield* Stream.mkString(Stream.decodeText(stdout))
  if ((yield* exit).code !== 0)
    return yield* new SandboxError({ message: `git's index could not be changed: ${oneLine(output, 200)}` })
}, Effect.scoped)

export const gitAccessFor = Effect.fnUntraced(function* (
  options: GitAccessOptions,
): Effect.fn.Return<GitAccess, SandboxError, Disk | Git | Processes | Scope.Scope> {
  const processes = yield* Processes
  const { line, placement, view, repositories, places, flagging } = options
  // A stash would stop halfway at a change that it cannot take back, so it passes over read-only files too.
  const passedOver = places
    .filter(({ path, protection }) => (placement.isStash || protection === "unreadable") && basename(path) !== ".git")
    .map(({ path }) => path)
  const repository =
    placement.gitFolder === undefined ? undefined : yield* gitFoldersOf(placement.gitFolder, view.roots)
  const hidden = yield* attempt(() =>
    (repository ? [repository] : repositories).flatMap((one) => excludesFor(one, passedOver, view.stateFolder)),
  )
  const usersEnv = yield* processes.environment()
  if (!repository)
    return {
      writable: [],
      readOnly: [],
      hidden,
      env: usersEnv,
      line,
      before: () => Effect.void,
      after: () => Effect.succeed([]),
      notes: (output) => falseChangesIn(output, repositories, passedOver),
    }

  const { writable, readOnly, check } = yield* attempt(() => guardGit(repository))
  const env = { ...(yield* processes.environment(view.roots)), ...GIT_LINE_SETTINGS }
  const flagScope = yield* Scope.fork(yield* Effect.scope)
  const stopFlagging = Scope.close(flagScope, Exit.void)
  const startFlagging = Effect.acquireRelease(flagging.take(1), () => flagging.release(1), { interruptible: true })
  if (passedOver.length > 0) yield* Scope.provide(startFlagging, flagScope)
  const skipping = yield* skippingHidden(repository, passedOver, view.roots)
  if (!skipping) yield* stopFlagging
  return {
    writable,
    readOnly,
    hidden,
    env,
    line: withProjectPrograms(line, env, usersEnv),
    before: (run) => (skipping ? changeIndex(run, skipping.before) : Effect.void),
    after: Effect.fnUntraced(function* (run) {
      if (skipping) yield* Effect.ignore(changeIndex(run, skipping.after))
      yield* stopFlagging
      return check()
    }),
    notes: () => [],
  }
})
