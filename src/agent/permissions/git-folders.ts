/** Finds a repository's own folders without running git. A command can write a `.git` file, so where it points is checked. */
import { Effect } from "effect"
import { basename, dirname, join, resolve } from "../../domain/path.ts"
import { within } from "../../domain/permissions/guarded.ts"
import { Disk, textOrEmpty } from "../../services/disk.ts"
import { nearestGitTop } from "../../services/git.ts"

/** Their links are resolved. */
export interface GitFolders {
  /** Of the working tree. */
  readonly top: string
  /** Has `HEAD` and the index. */
  readonly own: string
  /** Has the objects and the settings. It differs from `own` in a linked worktree. */
  readonly common: string
}

/** Undefined outside a repository, and where `.git` leads out of the roots to a folder that does not lead back. */
export const gitFoldersOf = Effect.fnUntraced(function* (
  folder: string,
  roots: ReadonlyArray<string>,
): Effect.fn.Return<GitFolders | undefined, never, Disk> {
  const disk = yield* Disk
  const top = yield* nearestGitTop(disk, folder)
  if (top === undefined) return undefined
  const named = Effect.fnUntraced(function* (file: string, pattern: RegExp) {
    const path = pattern.exec(yield* textOrEmpty(disk, file))?.[1]
    return path === undefined ? undefined : yield* disk.realPath(resolve(dirname(file), path))
  })

  const marker = join(top, ".git")
  const isFile = (yield* disk.stat(marker))?.type === "file"
  const own = isFile ? yield* named(marker, /^gitdir: (.+)/) : yield* disk.realPath(marker)
  if (own === undefined || (yield* disk.stat(own))?.type !== "folder") return undefined
  if (own === marker) return { top, own, common: own }

  const isWorktree = basename(dirname(own)) === "worktrees" && (yield* named(join(own, "gitdir"), /^(.+)/)) === marker
  if (isWorktree) return { top, own, common: dirname(dirname(own)) }
  const isSubmodule = (yield* named(join(own, "config"), /^\s*worktree = (.+)/m)) === top
  return isSubmodule || !within(roots, marker) ? { top, own, common: own } : undefined
})
