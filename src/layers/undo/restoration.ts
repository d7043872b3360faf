/** Puts versions of files and folders back on the disk, setting aside whatever is in their way. */
import * as fs from "node:fs"
import { Effect, Result } from "effect"
import { digest } from "../../domain/digest.ts"
import { MAX_SNAPSHOT_FILE_BYTES } from "../../domain/limits.ts"
import { ancestors, dirname, join } from "../../domain/path.ts"
import { type FileChange, type FolderChange, Version } from "../../domain/undo/changes.ts"
import { Disk, DiskError } from "../../services/disk.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { FileWrites } from "../../services/session/file-writes.ts"
import type { Restoration } from "../../services/session/restorer.ts"
import { isPlain, onDisk, statsAt } from "../system/file-names.ts"
import { orUndefined, reasonOf } from "../system/syscalls.ts"
import { setAsideFolder, versionsFolder } from "./folders.ts"
import { setAsideIn } from "./set-aside.ts"
import { contentAt, identityOf, isFileOrLink, modeOf } from "./versions.ts"

const OWNER_MAY_ALL = 0o700

const attempt = <A>(call: () => A): Effect.Effect<A, DiskError> =>
  Effect.try({ try: call, catch: (error) => new DiskError({ message: `${reasonOf(error)}.` }) })

/** A folder above it that has become a link would send a write somewhere else. */
const isBehindLink = (path: string): boolean =>
  ancestors(dirname(path)).some((above) => statsAt(above)?.isSymbolicLink())

const holds = (path: string, version: Version | undefined): boolean => {
  const stats = isBehindLink(path) ? undefined : statsAt(path)
  if (!isFileOrLink(stats) || !version) return !isFileOrLink(stats) && !version
  if (stats.isSymbolicLink() !== version.link) return false
  if (version.blob === identityOf(stats)) return true
  const bytes = stats.size <= MAX_SNAPSHOT_FILE_BYTES && contentAt(path, stats)
  return bytes ? digest(bytes) === version.blob : false
}

const mayOverwrite = (path: string, version: Version): boolean => {
  const stats = statsAt(path)
  if (!stats?.isFile() || version.link || !isPlain(path) || stats.size > MAX_SNAPSHOT_FILE_BYTES) return false
  // The turn may have made it another name for some other file. Git keeps only the low half of an inode's number.
  const isItself = stats.nlink === 1 || stats.ino % 2 ** 32 === (version.inode ?? stats.ino) % 2 ** 32
  return isItself && Result.isSuccess(Result.try(() => fs.accessSync(path, fs.constants.W_OK)))
}

/** In one step, and never with a wider mode than it should have. */
const replace = (path: string, content: Uint8Array, { link, mode }: Version): void => {
  const draft = onDisk(join(dirname(path), `.tandem-${process.pid}.tmp`))
  fs.mkdirSync(onDisk(dirname(path)), { recursive: true })
  try {
    if (link) fs.symlinkSync(Buffer.from(content), draft)
    else {
      fs.writeFileSync(draft, content, { flag: "wx", mode: 0o600 })
      fs.chmodSync(draft, mode)
    }
    fs.renameSync(draft, onDisk(path))
  } finally {
    orUndefined(() => fs.unlinkSync(draft))
  }
}

export const makeRestoration = Effect.fnUntraced(function* (
  name: string,
): Effect.fn.Return<Restoration, never, CurrentSession | Disk | FileWrites> {
  const disk = yield* Disk
  const session = yield* CurrentSession
  const writes = yield* FileWrites
  const folder = setAsideFolder(session.folder, name)
  const aside = setAsideIn(folder, yield* disk.realPath(session.cwd))
  /** The mode that each folder is to be left with. */
  const folderModes = new Map<string, number>()

  const contentOf = ({ blob }: Version): Effect.Effect<Uint8Array, DiskError> =>
    Effect.flatMap(disk.read(join(versionsFolder(session.folder), blob), Infinity), (bytes) =>
      bytes && digest(bytes) === blob
        ? Effect.succeed(bytes)
        : Effect.fail(new DiskError({ message: "its saved copy is damaged." })),
    )

  const put = Effect.fnUntraced(function* (path: string, version: Version, mode: number) {
    const content = yield* contentOf(version)
    if (isBehindLink(path)) return yield* new DiskError({ message: "a folder above it is now a link." })
    const stats = statsAt(path)
    if (stats && !isFileOrLink(stats)) return yield* new DiskError({ message: "something else is in its place." })
    if (stats) yield* attempt(() => aside.copy(path))
    if (!mayOverwrite(path, version)) return yield* attempt(() => replace(path, content, { ...version, mode }))
    if (!(yield* writes.swap(path, yield* disk.read(path, Infinity), content)))
      return yield* new DiskError({ message: "it is being written." })
  })

  const apply = Effect.fnUntraced(function* ({ path, before, after }: FileChange) {
    const stats = isBehindLink(path) ? undefined : statsAt(path)
    if (!after) return yield* attempt(() => (isFileOrLink(stats) ? aside.move(path) : undefined))
    // A mode that is no part of the change may have been set by the user since.
    const mode = stats?.isFile() && before?.link === false && before.mode === after.mode ? modeOf(stats) : after.mode
    if (!holds(path, after)) yield* put(path, after, mode)
    const now = statsAt(path)
    if (now?.isFile() && modeOf(now) !== mode) yield* attempt(() => fs.chmodSync(onDisk(path), mode))
  }, Effect.uninterruptible)

  const openFolder = ({ path, before, after }: FolderChange): void => {
    const stats = statsAt(path)
    if (isBehindLink(path) || (stats ? !stats.isDirectory() : after === undefined)) return
    // A mode that is neither side's was set by the user since.
    const mode = stats && (modeOf(stats) !== before || after === undefined) ? modeOf(stats) : (after ?? OWNER_MAY_ALL)
    folderModes.set(path, folderModes.get(path) ?? mode)
    if (!stats) fs.mkdirSync(onDisk(path), { recursive: true, mode: OWNER_MAY_ALL })
    else if ((stats.mode & OWNER_MAY_ALL) !== OWNER_MAY_ALL) fs.chmodSync(onDisk(path), stats.mode | OWNER_MAY_ALL)
  }

  const closeFolder = ({ path }: FolderChange): void => {
    const [stats, mode] = [statsAt(path), folderModes.get(path)]
    if (stats?.isDirectory() && mode !== undefined && modeOf(stats) !== mode) fs.chmodSync(onDisk(path), mode)
  }

  return {
    contentOf,
    hasCopy: ({ blob }) => statsAt(join(versionsFolder(session.folder), blob)) !== undefined,
    holds: (path, version) => Effect.sync(() => holds(path, version)),
    mayOverwrite: (path, version) =>
      Effect.sync(() => !isBehindLink(path) && (!statsAt(path) || mayOverwrite(path, version))),
    apply,
    setAside: (path, unsaved) =>
      attempt(() => {
        if (unsaved) aside.save(path, unsaved)
        if (statsAt(path)) aside.copy(path)
      }),
    openFolder: (change) => attempt(() => openFolder(change)),
    removeFolderIfEmpty: (path) =>
      Effect.sync(() => {
        if (!isBehindLink(path) && Result.isSuccess(Result.try(() => fs.rmdirSync(onDisk(path)))))
          folderModes.delete(path)
      }),
    closeFolder: (change) => attempt(() => closeFolder(change)),
    asideFolder: Effect.sync(() => (statsAt(folder) ? folder : undefined)),
  }
})
