/** Finds the folders of a root, and the files in them that git does not hold. */
import { Effect } from "effect"
import { MAX_SNAPSHOT_FILES } from "../../domain/limits.ts"
import { below, isPlain, statsAt } from "../system/file-names.ts"
import { forEachSliced, ScanError } from "../system/sliced.ts"
import { BY_IGNORE_FILES, byGit, type Ignores } from "./ignores.ts"
import { coveredIn, type Listing, listingOf } from "./listing.ts"
import type { Root, Snapshot } from "./snapshot.ts"
import { modeOf } from "./versions.ts"

export interface Walk {
  /** What git ignores in the root. Without it the ignore files in the tree decide. */
  readonly ignores: Ignores | undefined
  /** Gets the folders, and what was passed over. */
  readonly into: Snapshot
  /** What the turn found. All of that stays in view, so a new ignore rule cannot make it look deleted. */
  readonly found: Snapshot | undefined
  /** By folder. They are kept from one walk to the next. */
  readonly listings: Map<string, Listing>
  /** The agent's own data, should it lie inside a root. */
  readonly except: string
}

interface Visit {
  readonly folder: string
  readonly ignores: Ignores
  /** Git has been asked about this very folder. */
  readonly isTop?: boolean
}

/** Gives the files. A repository inside the root, such as a submodule, decides for itself what is ignored. */
export const walk = Effect.fnUntraced(function* ({ path: root, base }: Root, options: Walk) {
  const { into, found, listings, except } = options
  const roots = into.roots.map(({ path }) => path)
  const files: Array<string> = []
  const repositories: Array<Visit> = []

  const visit = ({ folder, ignores: outer, isTop }: Visit, pending: Array<Visit>): void => {
    const stats = statsAt(folder)
    if (!stats?.isDirectory() || into.folders.has(folder)) return
    const listing = listingOf(folder, stats, base, listings.get(folder))
    if (listing) listings.set(folder, listing)
    if (
      !isTop &&
      isPlain(folder) &&
      (listing?.folders.includes(".git") || listing?.unheld.includes(below(folder, ".git")))
    )
      return void repositories.push({ folder, ignores: outer })
    into.folders.set(folder, modeOf(stats))
    if (!listing) return void into.unreadable.add(folder)

    const ignores = outer.inside(folder, listing.files)
    const covered = coveredIn(listing, ignores)
    const isNeverCopied = (path: string): boolean => path.endsWith("/.git") || path === except
    for (const path of listing.unheld) {
      if (isNeverCopied(path) || (covered.has(path) && !found?.files.has(path))) into.ignored.add(path)
      else files.push(path)
    }
    for (const path of listing.folders.map((name) => below(folder, name))) {
      if (isNeverCopied(path) || (!found?.folders.has(path) && ignores.covers(path, true))) into.ignored.add(path)
      else pending.push({ folder: path, ignores })
    }
    if (files.length + into.folders.size > MAX_SNAPSHOT_FILES)
      throw new Error(`it has over ${MAX_SNAPSHOT_FILES} files and folders that are neither in git nor ignored`)
  }
  const visitAll = (first: Visit): Effect.Effect<void, ScanError> => {
    const pending = [first]
    return forEachSliced(pending, (next) => visit(next, pending))
  }

  yield* visitAll({ folder: root, ignores: options.ignores ?? BY_IGNORE_FILES, isTop: base !== undefined })
  for (const nested of repositories)
    yield* visitAll({
      folder: nested.folder,
      ignores: (yield* byGit(nested.folder, roots)) ?? nested.ignores,
      isTop: true,
    })
  return files
})
