/** Finds the files that run later though their names do not say so: git's hooks, and what a guarded name links to. */
import { Effect } from "effect"
import { ancestors, dirname, join } from "../../domain/path.ts"
import { isGuardedInHome, isGuardedName } from "../../domain/permissions/guarded.ts"
import { Disk } from "../../services/disk.ts"
import { Git, hasDotGit } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { gitFoldersOf } from "./git-folders.ts"

export interface RunLater {
  /** The real paths of those that belong to the home folder, the roots, or the repositories of some files. */
  readonly near: (files: ReadonlyArray<string>) => Effect.Effect<ReadonlyArray<string>, never, TurnConfig>
  /** What was found lasts for the turn, or until this: a command can move the hooks. */
  readonly forget: Effect.Effect<void>
}

export const makeRunLater: Effect.Effect<RunLater, never, Disk | Git | Host> = Effect.gen(function* () {
  const disk = yield* Disk
  const git = yield* Git
  const { home, configDir } = yield* Host
  const found = new Map<string, ReadonlyArray<string>>()
  const hooksFolders = new Map<string, { readonly stamp: string; readonly hooks: string }>()
  let foundIn: string | undefined

  const realEntries = (folder: string, isWanted: (name: string) => boolean): Effect.Effect<ReadonlyArray<string>> =>
    Effect.flatMap(disk.list(folder), (names) =>
      Effect.forEach(names.filter(isWanted), (name) => disk.realPath(join(folder, name))),
    )

  /** Asking git takes tens of milliseconds, so its answer lasts until its settings change. */
  const hooksOf = Effect.fnUntraced(function* (folder: string, roots: ReadonlyArray<string>) {
    const common =
      (yield* Effect.provideService(gitFoldersOf(folder, roots), Disk, disk))?.common ?? join(folder, ".git")
    const files = [join(common, "config"), join(home, ".gitconfig"), join(dirname(configDir), "git/config")]
    const stats = yield* Effect.forEach(files, disk.stat)
    const stamp = JSON.stringify(stats)
    const known = hooksFolders.get(folder)
    if (stats[0] && known?.stamp === stamp) return known.hooks
    const hooks = (yield* git.repositoryOf(folder, roots))?.hooks ?? join(common, "hooks")
    hooksFolders.set(folder, { stamp, hooks })
    return hooks
  })

  const search = Effect.fnUntraced(function* (folder: string, roots: ReadonlyArray<string>) {
    const named = yield* realEntries(folder, folder === home ? isGuardedInHome : isGuardedName)
    if (!(yield* hasDotGit(disk, folder))) return named
    const hooks = yield* hooksOf(folder, roots)
    return [...named, yield* disk.realPath(hooks), ...(yield* realEntries(hooks, (name) => !name.endsWith(".sample")))]
  })

  return {
    near: Effect.fnUntraced(function* (files) {
      const { turnId, folders } = yield* TurnConfig
      if (foundIn !== turnId) found.clear()
      foundIn = turnId
      const above = new Set(files.map(dirname).flatMap(ancestors))
      const repositories = yield* Effect.filter(above, (folder) => hasDotGit(disk, folder))
      const paths: Array<string> = []
      for (const folder of new Set([home, ...folders.roots, ...repositories])) {
        const here = found.get(folder) ?? (yield* search(folder, folders.roots))
        found.set(folder, here)
        paths.push(...here)
      }
      return paths
    }),
    forget: Effect.sync(() => found.clear()),
  }
})
