/** A file's version from the disk, and the copies of content that undo keeps, each in a file named by its digest. */
import * as fs from "node:fs"
import { digest } from "../../domain/digest.ts"
import { MAX_SNAPSHOT_FILE_BYTES } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { Version } from "../../domain/undo/changes.ts"
import { onDisk, statsAt } from "../system/file-names.ts"
import { makePrivateFolder, orUndefined, readHead, withFile, writeAll } from "../system/syscalls.ts"

export const modeOf = (stats: fs.Stats): number => stats.mode & 0o7777

export const isFileOrLink = (stats: fs.Stats | undefined): stats is fs.Stats =>
  stats !== undefined && (stats.isFile() || stats.isSymbolicLink())

/** Tells one content from another where there is no digest. Unlike a stamp it outlasts a `chmod` or a new link. */
export const identityOf = (stats: fs.Stats): string => `${stats.size} ${stats.mtimeMs} ${stats.ino}`

/** Most files fit in this, which spares a snapshot a new buffer for each. */
const scratch = Buffer.allocUnsafe(64 * 1024)

/** The bytes are valid only until the next call. */
export const contentAt = (path: string, stats: fs.Stats): Buffer | undefined =>
  orUndefined(() => {
    if (stats.isSymbolicLink()) return fs.readlinkSync(onDisk(path), "buffer")
    // One read is enough for a file that still has its size.
    const bytes = readHead(onDisk(path), stats.size + 1, stats.size < scratch.length ? scratch : undefined)
    return bytes.length === stats.size ? bytes : fs.readFileSync(onDisk(path))
  })

/** Stores some content if it may, and says what became of it. Throws if the disk will not take it. */
export type Keep = (bytes: Uint8Array) => Pick<Version, "blob" | "missing">

/** Somewhere to put content, by its digest. */
export interface Copies {
  readonly has: (blob: string, size: number) => boolean
  readonly put: (blob: string, bytes: Uint8Array) => void
}

export const filesIn = (folder: string): Copies => ({
  has: (blob, size) => statsAt(join(folder, blob))?.size === size,
  put: (blob, bytes) => {
    makePrivateFolder(folder)
    // Another process may be storing the same content. Neither truncates, so both write the same bytes to the same places.
    withFile(join(folder, blob), fs.constants.O_WRONLY | fs.constants.O_CREAT, (fd) => writeAll(fd, bytes, 0), 0o600)
  },
})

export const keepIn =
  ({ has, put }: Copies, holdsSecret: (bytes: Uint8Array) => boolean): Keep =>
  (bytes) => {
    const blob = digest(bytes)
    if (has(blob, bytes.length)) return { blob }
    if (holdsSecret(bytes)) return { blob, missing: "secret" }
    put(blob, bytes)
    return { blob }
  }

/** Without `keep` the content is not read, and counts as too large. */
export const versionOf = (path: string, stats: fs.Stats, keep: Keep | undefined): Version => {
  const isLarge = !keep || stats.size > MAX_SNAPSHOT_FILE_BYTES
  const bytes = isLarge ? undefined : contentAt(path, stats)
  const { blob, missing } = (bytes && keep?.(bytes)) ?? {
    blob: identityOf(stats),
    missing: isLarge ? "large" : "unreadable",
  }
  const version = { blob, mode: modeOf(stats), link: stats.isSymbolicLink(), inode: stats.ino }
  return missing ? { ...version, missing } : version
}
