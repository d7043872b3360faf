/** Says what each worktree holds, and removes one only when it holds nothing. Whatever cannot be told counts as work. */
import { Effect } from "effect"
import { projectKey, worktreesFolder } from "../../agent/session/worktree-places.ts"
import { join } from "../../domain/path.ts"
import { count, listed } from "../../domain/text.ts"
import { isWorktreeName, type Worktree } from "../../domain/worktree.ts"
import { Disk, exists } from "../../services/disk.ts"
import type { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { projectCache } from "../sandbox/folders.ts"
import { worktreeNamed } from "./open.ts"
import { recordsOf } from "./records.ts"
import { gitIn, gitInside, type WorktreeError } from "./worktree-git.ts"

type Needs = Disk | Git | Host

const MAX_NAMES_CHARS = 80
/** In a worktree's own git folder. */
const UNDER_WAY = /^(rebase-merge|rebase-apply|sequencer|MERGE_HEAD|CHERRY_PICK_HEAD|REVERT_HEAD|BISECT_LOG)$/

export const worktreesOf = Effect.fnUntraced(function* (
  project: string,
): Effect.fn.Return<ReadonlyArray<Worktree>, WorktreeError, Disk | Host> {
  const names = yield* (yield* Disk).list(join(yield* worktreesFolder, projectKey(project)))
  return yield* Effect.forEach(names.filter(isWorktreeName), (name) => worktreeNamed(project, name))
})

const entriesOf = (output: string): ReadonlyArray<string> => output.split("\0").filter(Boolean)

const workIn = Effect.fnUntraced(function* (worktree: Worktree) {
  const disk = yield* Disk
  const git = yield* gitInside(worktree)
  const base = yield* (yield* gitIn(worktree.project, worktree)).run("rev-parse", "--verify", "HEAD")
  // The worktree may have left its branch, and both count.
  const tip = yield* git.ask("rev-parse", "--verify", `refs/heads/${worktree.branch}`)
  const unmerged = Number(yield* git.run("rev-list", "--count", "HEAD", ...(tip ? [tip] : []), `^${base}`, "--"))
  // A look inside a submodule would run that one's filters.
  const options = ["--no-renames", "--untracked-files=normal", "--ignored", "--ignore-submodules=dirty"]
  const status = entriesOf(yield* git.run("status", "--porcelain", "-z", ...options))
  const pathsIn = (isIgnored: boolean): ReadonlyArray<string> =>
    status.filter((entry) => entry.startsWith("!!") === isIgnored).map((entry) => entry.slice(3))

  const index = entriesOf(yield* git.run("ls-files", "-v", "--stage", "-z"))
  const tracked = (pattern: RegExp): ReadonlyArray<string> =>
    index.filter((entry) => pattern.test(entry)).map((entry) => entry.slice(entry.indexOf("\t") + 1))
  const unwatched = yield* Effect.filter(tracked(/^[a-zS] /), (path) => exists(disk, join(worktree.path, path)))
  const submodules = yield* Effect.filter(tracked(/^. 160000 /), (path) =>
    Effect.map(disk.list(join(worktree.path, path)), (names) => names.length > 0),
  )
  const own = yield* disk.list(yield* git.run("rev-parse", "--absolute-git-dir"))

  const naming = (what: string, paths: ReadonlyArray<string>): ReadonlyArray<string> =>
    paths.length > 0 ? [`${what} (${listed(paths, MAX_NAMES_CHARS)})`] : []
  return [
    ...(unmerged === 0 ? [] : [count(unmerged, "unmerged commit")]),
    ...naming("uncommitted changes", pathsIn(false)),
    ...naming("ignored files", pathsIn(true)),
    ...naming("files whose changes git does not look for", unwatched),
    ...naming("submodules", submodules),
    ...(own.some((name) => UNDER_WAY.test(name)) ? ["a merge, rebase or bisection under way"] : []),
    ...(own.includes("locked") ? ["a lock by git worktree lock"] : []),
  ]
})

/** Why a worktree must stay. None for one that is clean, unused, and merged into the project's `HEAD`. */
export const reasonsToKeep = Effect.fnUntraced(function* (
  worktree: Worktree,
): Effect.fn.Return<ReadonlyArray<string>, never, Needs> {
  const { isInUse } = yield* recordsOf(worktree)
  const work = yield* Effect.catch(workIn(worktree), ({ message }) => Effect.succeed([message]))
  return isInUse() ? ["an open session", ...work] : work
})

/** Removes the worktree and its branch, or gives the reasons why not. Git checks both once more, and is never forced. */
export const tidy = Effect.fnUntraced(
  function* (worktree: Worktree) {
    const { branch, path, project } = worktree
    yield* (yield* recordsOf(worktree)).lock
    const reasons = yield* reasonsToKeep(worktree)
    if (reasons.length > 0) return reasons
    yield* (yield* gitInside(worktree)).run("worktree", "remove", path)
    yield* (yield* gitIn(project, worktree)).ask("branch", "--delete", branch)
    yield* Effect.ignore((yield* Disk).removeFolder(projectCache((yield* Host).dataDir, path)))
    return []
  },
  Effect.scoped,
  Effect.catch(({ message }): Effect.Effect<ReadonlyArray<string>> => Effect.succeed([message])),
)
