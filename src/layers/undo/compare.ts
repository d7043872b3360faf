/** What a turn changed, from its two snapshots and from what its file tools wrote. */
import * as fs from "node:fs"
import { Effect } from "effect"
import { MAX_UNDO_FILES } from "../../domain/limits.ts"
import { ancestors, dirname, join } from "../../domain/path.ts"
import {
  Changes,
  type FileChange,
  type FolderChange,
  isSameVersion,
  NO_CHANGES,
  Version,
} from "../../domain/undo/changes.ts"
import { Git, GitError } from "../../services/git.ts"
import { statsAt } from "../system/file-names.ts"
import { forEachSliced, ScanError } from "../system/sliced.ts"
import { stampOf } from "../system/stamps.ts"
import { makePrivateFolder, orUndefined } from "../system/syscalls.ts"
import { type GitBase, isUsualMode, versionsIn } from "./git-base.ts"
import { packedIn } from "./packs.ts"
import { baseHolding, replaced, type Snapshot, watches } from "./snapshot.ts"
import { isFileOrLink, type Keep, versionOf } from "./versions.ts"

/** A file tool's write, with its versions in the session's own folder. */
export interface Write {
  readonly path: string
  readonly before?: Version
  /** `before` is an editor's text, and not the disk's. */
  readonly wasUnsaved: boolean
  readonly after: Version
  /** Of the file on disk just before the write. If it stays, the write went no further than a buffer. */
  readonly stamp: string
}

/** A file as a snapshot has it. With `base`, git has its content. Without `version`, git has its mode too. */
type Side =
  | { readonly version: Version; readonly base?: GitBase }
  | { readonly version?: undefined; readonly base: GitBase }
  | undefined

const sideOf = (snapshot: Snapshot, path: string): Side => {
  const entry = snapshot.files.get(path)
  if (entry === null) return undefined
  const base = entry && !entry.inGit ? undefined : baseHolding(snapshot, path)
  return entry ? { version: entry.version, base } : base && { base }
}

const isUnchanged = (a: Side, b: Side): boolean => {
  if (!a?.base || !b?.base) return !a?.base && !b?.base && isSameVersion(a?.version, b?.version)
  return a.version && b.version
    ? a.version.mode === b.version.mode
    : [a, b].every(({ version }) => !version || isUsualMode(version))
}

export interface Places {
  /** The shared stores: the one that the turn began with, and today's if the project has moved. */
  readonly stores: ReadonlyArray<string>
  /** The session's own copies, which last as long as it does. */
  readonly own: string
  readonly keep: Keep
}

/** Gives each version back, once the session has its own copy of the content. */
const adopter = ({ stores, own, keep }: Places): ((version: Version) => Version) => {
  let packs: ReadonlyArray<ReturnType<typeof packedIn>> | undefined
  return (version) => {
    if (version.missing) return version
    const from = stores.map((store) => join(store, "objects", version.blob)).find((path) => statsAt(path))
    const to = join(own, version.blob)
    if (from === undefined) {
      const read = (packs ??= stores.map(packedIn)).find((packed) => packed.has(version.blob))?.get(version.blob)
      const bytes = read && orUndefined(read)
      if (bytes) keep(bytes)
      return statsAt(to) ? version : { ...version, missing: "unavailable" }
    }
    makePrivateFolder(own)
    if (statsAt(to)?.size !== statsAt(from)?.size) fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE)
    return version
  }
}

const folderChanges = (before: Snapshot, after: Snapshot): ReadonlyArray<FolderChange> =>
  [...new Set([...before.folders.keys(), ...after.folders.keys()])]
    .map((path) => ({ path, before: before.folders.get(path), after: after.folders.get(path) }))
    .filter(
      (change) =>
        change.before !== change.after &&
        watches(before, change.path) &&
        (change.after !== undefined || !isBelowUnreadable(after, change.path)),
    )

const isBelowUnreadable = ({ unreadable }: Snapshot, path: string): boolean =>
  unreadable.size > 0 && ancestors(dirname(path)).some((folder) => unreadable.has(folder))

export const compare = Effect.fnUntraced(function* (
  before: Snapshot,
  after: Snapshot,
  places: Places,
): Effect.fn.Return<Changes, GitError | ScanError, Git> {
  const differing: Array<readonly [path: string, Side, Side]> = []
  yield* forEachSliced(new Set([...replaced(before, after).keys(), ...replaced(after, before).keys()]), (path) => {
    const [old, now] = [sideOf(before, path), sideOf(after, path)]
    if (isUnchanged(old, now) || isBelowUnreadable(after, path) || isBelowUnreadable(before, path)) return
    // A file that only a changed ignore rule brought into view is not new, and must not be removed as if it were.
    if (old || watches(before, path)) differing.push([path, old, now])
  })
  if (differing.length > MAX_UNDO_FILES)
    return yield* new ScanError({ message: `the turn changed over ${MAX_UNDO_FILES} files` })

  const fromGit = new Map<string, Version>()
  for (const { base } of before.roots) {
    const wanted = new Set(
      differing.flatMap(([path, ...sides]) => (base && sides.some((side) => side?.base === base) ? [path] : [])),
    )
    if (base && wanted.size > 0)
      for (const [path, version] of yield* versionsIn(base, wanted, places.keep)) fromGit.set(path, version)
  }
  const adopt = adopter(places)
  const resolved = (path: string, side: Side): Version | undefined => {
    if (!side?.base) return side?.version && adopt(side.version)
    const held = fromGit.get(path)
    return held && { ...held, mode: side.version?.mode ?? held.mode, inode: side.version?.inode ?? held.inode }
  }
  const files: Array<FileChange> = []
  yield* forEachSliced(differing, ([path, old, now]) => {
    const change = { path, before: resolved(path, old), after: resolved(path, now) }
    if (!isSameVersion(change.before, change.after)) files.push(change)
  })

  const folders = folderChanges(before, after)
  return {
    ...NO_CHANGES,
    files,
    folders,
    foldersMade: folders.flatMap((folder) => (folder.before === undefined ? [folder.path] : [])),
    foldersRemoved: folders.flatMap((folder) => (folder.after === undefined ? [folder.path] : [])),
    ignoredGone: [...before.ignored].filter(
      (path) => !after.ignored.has(path) && !isBelowUnreadable(after, path) && !statsAt(path),
    ),
  }
})

/** Adds what the snapshots cannot show of the file tools' writes: text in a buffer, and files that they do not watch. */
export const withWrites = (
  changes: Changes,
  writes: ReadonlyArray<Write>,
  isWatched: (path: string) => boolean,
  keep: Keep,
): Changes => {
  const files = new Map(changes.files.map((change) => [change.path, change]))
  const firsts = new Map(writes.toReversed().map((write) => [write.path, write]))
  for (const last of new Map(writes.map((write) => [write.path, write])).values()) {
    const { path } = last
    const first = firsts.get(path) ?? last
    const stats = statsAt(path)
    const onDiskNow = isFileOrLink(stats) ? versionOf(path, stats, keep) : undefined
    // Where the snapshots saw no change, the disk held at the start what it holds now.
    const atStart = files.has(path) ? files.get(path)?.before : onDiskNow
    const before = first.wasUnsaved || !isWatched(path) ? first.before : atStart
    const after = stampOf(stats) === last.stamp ? last.after : onDiskNow
    if (isSameVersion(before, after)) files.delete(path)
    else files.set(path, { path, before, after, written: after?.blob === last.after.blob })
  }
  return { ...changes, files: [...files.values()] }
}
