/** Git for making, judging and removing worktrees. It writes to the repository, and runs none of its hooks or filters. */
import { Data, Effect } from "effect"
import { CHECKOUT_TIMEOUT_MS } from "../../domain/limits.ts"
import type { Worktree } from "../../domain/worktree.ts"
import { Git } from "../../services/git.ts"

export class WorktreeError extends Data.TaggedError("WorktreeError")<{ readonly message: string }> {}

export const asWorktreeError = ({ message }: { readonly message: string }): WorktreeError =>
  new WorktreeError({ message })

export interface WorktreeGit {
  /** Gives the output, less its last line end. */
  readonly run: (...args: ReadonlyArray<string>) => Effect.Effect<string, WorktreeError>
  /** Undefined where git says no. */
  readonly ask: (...args: ReadonlyArray<string>) => Effect.Effect<string | undefined>
  /** Whether there were any to switch off. */
  readonly hasFilters: boolean
}

const NO_PROGRAMS = ["core.hooksPath=/dev/null", "submodule.recurse=false", "gc.auto=0", "maintenance.auto=false"]
const NO_FILTER = ["clean=", "smudge=", "process=", "required=false"]

/** Each checkout may have settings of its own, so the filters are those that git finds from `cwd`. */
export const gitIn = Effect.fnUntraced(function* (
  cwd: string,
  { path, project }: Worktree,
): Effect.fn.Return<WorktreeGit, WorktreeError, Git> {
  const git = yield* Git
  const runWith = (
    settings: ReadonlyArray<string>,
    args: ReadonlyArray<string>,
  ): Effect.Effect<string, WorktreeError> =>
    git
      .run({
        args: [...settings.flatMap((setting) => ["-c", setting]), ...args],
        cwd,
        roots: [project, path],
        timeoutMs: CHECKOUT_TIMEOUT_MS,
      })
      .pipe(
        Effect.mapBoth({
          onSuccess: (output) => new TextDecoder().decode(output).replace(/\n$/, ""),
          onFailure: asWorktreeError,
        }),
      )

  const keys = (yield* runWith([], ["config", "--list", "--name-only", "--null"])).split("\0")
  const filters = [...new Set(keys.flatMap((key) => /^filter\.(.*)\.\w+$/s.exec(key)?.[1] ?? []))]
  // `-c` ends a key at its first equals sign. A name that is not UTF-8 cannot be passed on at all.
  const unfit = filters.find((name) => /[=\ufffd]/.test(name))
  if (unfit !== undefined)
    return yield* new WorktreeError({ message: `The git filter ${JSON.stringify(unfit)} cannot be switched off.` })
  const settings = [...NO_PROGRAMS, ...filters.flatMap((name) => NO_FILTER.map((rest) => `filter.${name}.${rest}`))]
  return {
    run: (...args) => runWith(settings, args),
    ask: (...args) => Effect.orElseSucceed(runWith(settings, args), () => undefined),
    hasFilters: filters.length > 0,
  }
})

/** Git inside a worktree. It fails unless git takes that folder for its tree, so no command can reach the user's. */
export const gitInside = Effect.fnUntraced(function* (
  worktree: Worktree,
): Effect.fn.Return<WorktreeGit, WorktreeError, Git> {
  const git = yield* Effect.orElseSucceed(gitIn(worktree.path, worktree), () => undefined)
  if (git && (yield* git.ask("rev-parse", "--show-toplevel")) === worktree.path) return git
  return yield* new WorktreeError({
    message: `Git does not take ${worktree.path} for a worktree, so it is left as it is. Move it away, or try git worktree repair.`,
  })
})
