/** What a turn changed, from its two snapshots and from what its file tools wrote. */
import { MAX_UNDO_FILES } from "../../domain/limits.ts"
import { ancestors } from "../../domain/path.ts"
import type { Changes, FileChange, Version } from "../../domain/session/changes.ts"
import type { NotedWrite } from "../../services/session/checkpoints.ts"
import { linkStats } from "../system/syscalls.ts"
import { capture, type Entry, type Pack, type Scan } from "./scan.ts"

const NEW_FILE_MODE = 0o644
/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 50

export interface Content extends Omit<Version, "blob"> {
  readonly bytes: Uint8Array
}

export interface Comparison {
  readonly before: Scan
  readonly after: Scan
  readonly pack: Pack
  /** `isUnsaved` says that the write went no further than an editor's buffer. */
  readonly writes: ReadonlyMap<string, NotedWrite & { readonly isUnsaved: boolean }>
  readonly mayKeep: (content: Content) => boolean
  readonly keep: (content: Content) => Version
}

type Sides = readonly [before: Content | undefined, after: Content | undefined]

const isSameEntry = (a: Entry | undefined, b: Entry | undefined): boolean =>
  a && b
    ? a.offset === b.offset && a.mode === b.mode && a.link === b.link && (a.offset !== undefined || a.stamp === b.stamp)
    : a === b

const isSame = (a: Content | undefined, b: Content | undefined): boolean =>
  a && b ? a.mode === b.mode && a.link === b.link && Buffer.compare(a.bytes, b.bytes) === 0 : a === b

/** Yields after each file, so that its driver can share the thread. Throws if there are too many changes. */
export function* compare({ before, after, pack, writes, mayKeep, keep }: Comparison): Generator<undefined, Changes> {
  const wasHidden = (path: string): boolean => ancestors(path).some((above) => before.ignored.has(above))
  const wasWatched = (path: string): boolean =>
    !wasHidden(path) && ancestors(path).some((above) => before.folders.has(above))
  const watchedInodes = new Set(Array.from(before.files.values(), ({ inode }) => inode))
  /** A file that is older than the turn, yet was nowhere in view, is not new: removing it would lose the only copy. */
  const wasMovedIn = (path: string, { inode }: Entry): boolean => {
    const bornMs = linkStats(path)?.birthtimeMs ?? 0
    return bornMs > 0 && bornMs < before.startedMs - CLOCK_SLACK_MS && !watchedInodes.has(inode)
  }
  const contentOf = (entry: Entry | undefined): Content | undefined =>
    entry && { ...entry, bytes: pack.get(entry.offset ?? 0, entry.size) }

  /** A tool's own account stands in for the disk's where that misses a buffer, or a file that is not watched. */
  const sidesOf = (path: string, old: Entry | undefined, now: Entry | undefined): Sides => {
    const write = writes.get(path)
    if (!write) return [contentOf(old), contentOf(now)]
    const like = { mode: (old ?? now)?.mode ?? NEW_FILE_MODE, link: false }
    const found = write.before && { ...like, bytes: write.before }
    const isWatched = old !== undefined || wasWatched(path)
    const isDiskAsItWas = isWatched ? isSameEntry(old, now) : isSame(found, contentOf(now))
    return [
      write.wasUnsaved || !isWatched ? found : contentOf(old),
      write.isUnsaved && isDiskAsItWas ? { ...like, bytes: write.after } : contentOf(now),
    ]
  }

  const files: Array<FileChange> = []
  const skipped: Array<string> = []
  for (const path of new Set([...before.files.keys(), ...after.files.keys(), ...writes.keys()])) {
    const old = before.files.get(path)
    const now = after.files.get(path) ?? capture(path, old, pack)
    // A file that only a changed ignore rule brought into view is not new, and must not be deleted as if it were.
    if (!writes.has(path) && (isSameEntry(old, now) || (!old && wasHidden(path)))) continue
    const isReadable = [old, now].every((entry) => !entry || entry.offset !== undefined)
    const isKnown = isReadable && (old !== undefined || !now || writes.has(path) || !wasMovedIn(path, now))
    const [from, to] = isKnown ? sidesOf(path, old, now) : []
    if (!isKnown || (from && !mayKeep(from)) || (to && !mayKeep(to))) skipped.push(path)
    else if (!isSame(from, to)) files.push({ path, before: from && keep(from), after: to && keep(to) })
    if (files.length > MAX_UNDO_FILES) throw new Error(`it changed over ${MAX_UNDO_FILES} files`)
    yield
  }
  return {
    files,
    skipped,
    foldersMade: [...after.folders].filter((path) => !before.folders.has(path) && !wasHidden(path)),
    foldersRemoved: [...before.folders].filter((path) => !after.folders.has(path) && !linkStats(path)?.isDirectory()),
  }
}
