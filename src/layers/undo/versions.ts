/** A file's version from the disk, and the copies of content that undo keeps, each in a file named by its digest. */
import * as fs from "node:fs"
import { digest } from "../../domain/digest.ts"
import { MAX_SNAPSHOT_FILE_BYTES } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { Version } from "../../domain/session/changes.ts"
import { makePrivateFolder, orUndefined, withFile, writeAll } from "../system/syscalls.ts"
import { onDisk, statsAt } from "./names.ts"

export const modeOf = (stats: fs.Stats): number => stats.mode & 0o7777

export const isFileOrLink = (stats: fs.Stats | undefined): stats is fs.Stats =>
  stats !== undefined && (stats.isFile() || stats.isSymbolicLink())

/** Changes whenever the file does. */
export const stampOf = (stats: fs.Stats | undefined): string =>
  stats ? `${stats.ctimeMs} ${stats.mtimeMs} ${stats.size} ${stats.ino}` : ""

/** Tells one content from another where there is no digest. Unlike a stamp it outlasts a `chmod` or a new link. */
export const identityOf = (stats: fs.Stats): string => `${stats.size} ${stats.mtimeMs} ${stats.ino}`

/** Whether any further change is sure to show in the stamp. Some file systems keep only whole seconds, or pairs of them. */
export const isSettled = ({ ctimeMs }: fs.Stats): boolean => ctimeMs < Date.now() - (ctimeMs % 1000 === 0 ? 2000 : 50)

export const contentAt = (path: string, stats: fs.Stats): Buffer | undefined =>
  orUndefined(() => (stats.isSymbolicLink() ? fs.readlinkSync(onDisk(path), "buffer") : fs.readFileSync(onDisk(path))))

/** Stores some content if it may, and says what became of it. Throws if the disk will not take it. */
export type Keep = (bytes: Uint8Array) => Pick<Version, "blob" | "missing">

/** `beforeWrite` may refuse, by throwing. */
export const keepIn =
  (folder: string, redact: (text: string) => string, beforeWrite?: (size: number) => void): Keep =>
  (bytes) => {
    const blob = digest(bytes)
    const path = join(folder, blob)
    if (statsAt(path)?.size === bytes.length) return { blob }
    const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1")
    if (redact(text) !== text) return { blob, missing: "secret" }
    beforeWrite?.(bytes.length)
    makePrivateFolder(folder)
    // Another process may be storing the same content. Neither truncates, so both write the same bytes to the same places.
    withFile(path, fs.constants.O_WRONLY | fs.constants.O_CREAT, (fd) => writeAll(fd, bytes, 0), 0o600)
    return { blob }
  }

/** Without `keep` the content is not read, and counts as too large. */
export const versionOf = (path: string, stats: fs.Stats, keep: Keep | undefined): Version => {
  const shape = { mode: modeOf(stats), link: stats.isSymbolicLink(), inode: stats.ino }
  if (!keep || stats.size > MAX_SNAPSHOT_FILE_BYTES) return { blob: identityOf(stats), ...shape, missing: "large" }
  const bytes = contentAt(path, stats)
  return bytes ? { ...keep(bytes), ...shape } : { blob: identityOf(stats), ...shape, missing: "unreadable" }
}
