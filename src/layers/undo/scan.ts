/** Takes snapshots. A file is read only if its stamp has moved, and copied only if git cannot give it back. */
import type * as fs from "node:fs"
import { Effect, Fiber } from "effect"
import { MAX_SNAPSHOT_BYTES, MAX_SNAPSHOT_FILE_BYTES } from "../../domain/limits.ts"
import { basename, dirname } from "../../domain/path.ts"
import { Git, GitError } from "../../services/git.ts"
import { statsAt } from "../system/file-names.ts"
import { attempt, forEachSliced, ScanError } from "../system/sliced.ts"
import { isSettled, stampOf } from "../system/stamps.ts"
import { dirtyIn, type GitBase, isUsualMode, refresh } from "./git-base.ts"
import { byGit, type Ignores } from "./ignores.ts"
import type { Listing } from "./listing.ts"
import type { SharedStore } from "./shared-store.ts"
import { baseHolding, emptySnapshot, type Entry, type Root, type Snapshot } from "./snapshot.ts"
import { isFileOrLink, modeOf, versionOf } from "./versions.ts"
import { walk } from "./walk.ts"

/** Git compares times by the second, so it can miss a second change within one. We look at such files ourselves. */
const GIT_BLIND_MS = 1100
/** With this many dirty files, it pays to let git find out that most of them are unchanged. */
const REFRESH_FROM = 500
/** A first snapshot of this many files packs them. */
const PACK_FROM = 200

export interface Scanner {
  /** With `found`, it is the snapshot at a turn's end, of the roots that were found at its start. */
  readonly scan: (roots: ReadonlyArray<Root>, found?: Snapshot) => Effect.Effect<Snapshot, GitError | ScanError, Git>
  readonly latest: () => Snapshot | undefined
}

const entryOf = (stats: fs.Stats): Omit<Entry, "version"> => ({ stamp: stampOf(stats), isSettled: isSettled(stats) })

/** Whether git's index says all that there is to keep of the file. */
const isLeftToGit = (stats: fs.Stats, settledBy: number): boolean =>
  stats.ctimeMs < settledBy && isUsualMode({ mode: modeOf(stats), link: stats.isSymbolicLink() })

/** A file whose content must be read. */
interface Changed {
  readonly path: string
  readonly stats: fs.Stats
  readonly entry: Omit<Entry, "version">
}

/** What is being found out about a base's files while its root is walked. */
interface BaseCheck {
  readonly settledBy: number
  /** The previous snapshot, if it had this same base. */
  readonly earlier: Snapshot | undefined
  readonly ignores: Fiber.Fiber<Ignores | undefined>
  readonly dirty: Fiber.Fiber<ReadonlySet<string>, GitError>
  /** The files to look at, whatever git says of them. */
  readonly suspects: Fiber.Fiber<Set<string>, ScanError>
}

/**
 * The first check of a base looks at every file, for the modes that git does not record. From then on git reports any
 * that is touched. That look takes longer than all of git's work, so git keeps to one core meanwhile.
 */
const startCheck = Effect.fnUntraced(function* (
  base: GitBase,
  previous: Snapshot | undefined,
): Effect.fn.Return<BaseCheck, never, Git> {
  const settledBy = Date.now() - GIT_BLIND_MS
  const earlier = previous?.roots.some((root) => root.base === base) ? previous : undefined
  const ignores = yield* Effect.forkChild(byGit(base.root, base.roots), { startImmediately: true })
  const askGit = earlier ? dirtyIn(base) : Effect.andThen(Fiber.await(ignores), dirtyIn(base, { oneThread: true }))
  const dirty = yield* Effect.forkChild(askGit, { startImmediately: true })
  const suspects = new Set(earlier?.files.keys())
  const look = forEachSliced(earlier ? [] : base.held, (path) => {
    const stats = statsAt(path)
    if (!stats || !isLeftToGit(stats, settledBy)) suspects.add(path)
  })
  return { settledBy, earlier, ignores, dirty, suspects: yield* Effect.forkChild(Effect.as(look, suspects)) }
})

export const makeScanner = (store: SharedStore, except: string): Scanner => {
  const listings = new Map<string, Listing>()
  let latest: Snapshot | undefined

  /** A disk that ignores case answers to any spelling, so a file is there only if its folder lists it. */
  const listedIn = ({ folders }: Snapshot): ((path: string) => boolean) => {
    const sets = new Map<string, ReadonlySet<string>>()
    return (path) => {
      const folder = dirname(path)
      const names = sets.get(folder) ?? new Set(folders.has(folder) ? listings.get(folder)?.files : [])
      sets.set(folder, names)
      return names.has(basename(path))
    }
  }

  /** Enters the held files that need an entry, and gives those whose content must be read. */
  const examineHeld = Effect.fnUntraced(function* (base: GitBase, check: BaseCheck, into: Snapshot) {
    const { settledBy, earlier } = check
    const suspects = yield* Fiber.join(check.suspects)
    if (earlier && [...earlier.folders.keys()].some((folder) => !into.folders.has(folder))) {
      for (const path of base.held) if (!into.folders.has(dirname(path))) suspects.add(path)
    }
    let dirty = yield* Fiber.join(check.dirty)
    if (!earlier && dirty.size > REFRESH_FROM) dirty = yield* Effect.andThen(refresh(base), dirtyIn(base))

    const isListed = listedIn(into)
    const toRead: Array<string> = []
    yield* forEachSliced(new Set([...suspects, ...dirty]), (path) => {
      if (!base.held.has(path)) return
      const stats = isListed(path) ? statsAt(path) : undefined
      const known = earlier?.files.get(path)
      if (!isFileOrLink(stats)) into.files.set(path, null)
      else if (dirty.has(path) || (known !== undefined && !(known?.inGit && known.stamp === stampOf(stats))))
        toRead.push(path)
      else if (!isLeftToGit(stats, settledBy))
        into.files.set(path, { ...entryOf(stats), version: versionOf(path, stats, undefined), inGit: true })
    })
    return toRead
  })

  const scan = Effect.fnUntraced(function* (roots: ReadonlyArray<Root>, found?: Snapshot) {
    const previous = found ?? latest
    const into = emptySnapshot(roots)
    const paths: Array<ReadonlyArray<string>> = []
    for (const root of roots) {
      const check = root.base && (yield* startCheck(root.base, previous))
      const ignores = check && (yield* Fiber.join(check.ignores))
      paths.push(yield* walk(root, { ignores, into, found, listings, except }))
      if (root.base && check) paths.push(yield* examineHeld(root.base, check, into))
    }

    const changed: Array<Changed> = []
    let bytes = 0
    yield* forEachSliced(paths.flat(), (path) => {
      const stats = statsAt(path)
      if (!isFileOrLink(stats)) return
      const known = previous?.files.get(path)
      if (known?.isSettled && !known.inGit && known.stamp === stampOf(stats)) into.files.set(path, known)
      else changed.push({ path, stats, entry: entryOf(stats) })
      if (stats.size <= MAX_SNAPSHOT_FILE_BYTES) bytes += stats.size
    })
    const fits = bytes <= MAX_SNAPSHOT_BYTES
    if (!fits && !found)
      return yield* new ScanError({
        message: `it has over ${MAX_SNAPSHOT_BYTES / 2 ** 30} GiB in files that are neither in git nor ignored`,
      })

    // What a turn has made can be taken away without a copy.
    const { keep, finish } = yield* attempt(() => store.keeper(!previous && changed.length >= PACK_FROM))
    yield* forEachSliced(changed, ({ path, stats, entry }) => {
      const isWorthCopying = fits || found?.files.has(path) || baseHolding(into, path)
      const version = versionOf(path, stats, isWorthCopying ? keep : undefined)
      into.files.set(path, { stamp: entry.stamp, isSettled: entry.isSettled, version })
    })
    yield* attempt(finish)
    for (const folder of listings.keys()) if (!into.folders.has(folder)) listings.delete(folder)
    latest = into
    return into
  })

  return { scan, latest: () => latest }
}
