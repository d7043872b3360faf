/**
 * A copy of a tree at one moment. It needs no git, so it runs none of a repository's hooks or filters, and works
 * across nested repositories and outside any. Only files whose times or size have moved are read again.
 */
import * as fs from "node:fs"
import { MAX_SNAPSHOT_BYTES, MAX_SNAPSHOT_FILE_BYTES, MAX_SNAPSHOT_FILES } from "../../domain/limits.ts"
import { linkStats, orUndefined, writeAll } from "../system/syscalls.ts"
import { IGNORE_FILES, inheritedRules, isIgnored, rulesIn } from "./ignore-rules.ts"

/** A file written this close to a scan could change again without its times showing it. */
const SETTLE_MS = 2000

export interface Entry {
  readonly stamp: string
  readonly inode: number
  readonly isSettled: boolean
  readonly mode: number
  readonly link: boolean
  /** Where the pack holds its content; absent for a file that is too large or cannot be read. */
  readonly offset: number | undefined
  readonly size: number
}

export interface Scan {
  readonly startedMs: number
  readonly files: Map<string, Entry>
  readonly folders: Set<string>
  /** Files and folders that are there, but were passed over. */
  readonly ignored: Set<string>
}

export interface Pack {
  readonly add: (bytes: Uint8Array) => number
  readonly get: (offset: number, size: number) => Buffer
  readonly size: () => number
  readonly close: () => void
}

/** A file with no name, so that the system frees it however the process ends. */
export const openPack = (path: string): Pack => {
  const fd = fs.openSync(path, "w+", 0o600)
  fs.unlinkSync(path)
  let end = 0
  return {
    add: (bytes) => {
      const offset = end
      writeAll(fd, bytes, offset)
      end += bytes.length
      return offset
    },
    get: (offset, size) => {
      const bytes = Buffer.allocUnsafe(size)
      return bytes.subarray(0, fs.readSync(fd, bytes, 0, size, offset))
    },
    size: () => end,
    close: () => fs.closeSync(fd),
  }
}

export const contentAt = (path: string, stats: fs.Stats): Buffer | undefined =>
  stats.size > MAX_SNAPSHOT_FILE_BYTES
    ? undefined
    : orUndefined(() => (stats.isSymbolicLink() ? fs.readlinkSync(path, "buffer") : fs.readFileSync(path)))

/** Undefined unless there is a regular file or a link at `path`. */
export const capture = (path: string, known: Entry | undefined, pack: Pack): Entry | undefined => {
  const stats = linkStats(path)
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined
  const stamp = `${stats.ctimeMs} ${stats.mtimeMs} ${stats.size} ${stats.ino}`
  if (known?.isSettled && known.stamp === stamp) return known
  const isSettled = stats.ctimeMs < Date.now() - SETTLE_MS
  const bytes = contentAt(path, stats)
  const isSame =
    bytes &&
    known?.offset !== undefined &&
    known.size === bytes.length &&
    pack.get(known.offset, known.size).equals(bytes)
  const offset = isSame ? known.offset : bytes && pack.add(bytes)
  return {
    stamp,
    inode: stats.ino,
    isSettled,
    mode: stats.mode & 0o7777,
    link: stats.isSymbolicLink(),
    offset,
    size: bytes?.length ?? 0,
  }
}

export interface Walk {
  readonly roots: ReadonlyArray<string>
  /** The agent's own data, should it lie inside a root. */
  readonly except: string
  readonly userIgnore: string
}

/** Yields after each file, so that its driver can share the thread. Throws once the tree is over a limit. */
export function* scan(
  { roots, except, userIgnore }: Walk,
  previous: Scan | undefined,
  pack: Pack,
): Generator<undefined, Scan> {
  const result: Scan = { startedMs: Date.now(), files: new Map(), folders: new Set(), ignored: new Set() }
  const found: Array<string> = []
  const pending = roots.map((folder) => ({ folder, rules: inheritedRules(folder, userIgnore) }))
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { folder } = next
    if (result.folders.has(folder)) continue
    const children = orUndefined(() => fs.readdirSync(folder, { withFileTypes: true }))
    if (children) result.folders.add(folder)
    else result.ignored.add(folder)
    const ignoreFiles = IGNORE_FILES.filter((name) => children?.some((child) => child.name === name))
    const rules = [...next.rules, ...rulesIn(folder, ignoreFiles)]
    for (const child of children ?? []) {
      const path = `${folder === "/" ? "" : folder}/${child.name}`
      const isFolder = child.isDirectory()
      // A file that the last scan kept stays in view, so a new ignore rule cannot make it look deleted.
      const isKnown = !isFolder && previous?.files.has(path)
      if (child.name === ".git" || path === except || (!isKnown && isIgnored(rules, path, isFolder)))
        result.ignored.add(path)
      else if (isFolder) pending.push({ folder: path, rules })
      else found.push(path)
      yield
    }
    if (found.length + result.folders.size > MAX_SNAPSHOT_FILES)
      throw new Error(`the folder has over ${MAX_SNAPSHOT_FILES} files that no ignore file covers`)
  }

  let total = 0
  for (const path of found) {
    const entry = capture(path, previous?.files.get(path), pack)
    if (entry) result.files.set(path, entry)
    total += entry?.size ?? 0
    if (total > MAX_SNAPSHOT_BYTES)
      throw new Error(`the folder has over ${MAX_SNAPSHOT_BYTES} bytes that no ignore file covers`)
    yield
  }
  return result
}
