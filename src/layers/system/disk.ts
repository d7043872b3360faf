/**
 * `Disk` over the synchronous calls of `node:fs`, so that neither another fiber nor a cancel can come between a
 * comparison and its write. Effect's `FileSystem` is asynchronous, and measures about 20 times slower a call: 75 µs
 * against 3 for a `stat`, and 260 µs against 14 to read 10 KB.
 */
import * as fs from "node:fs"
import { Effect, Layer, Option, Stream } from "effect"
import { ancestors, basename, dirname, join, resolve } from "../../domain/path.ts"
import { Disk, DiskError, type FileInfo } from "../../services/disk.ts"
import {
  linkStats,
  makeFolders,
  makePrivateFolder,
  orUndefined,
  readHead,
  realPathOf,
  reasonOf,
  statOf,
  withFile,
  writeAll,
} from "./syscalls.ts"

const CHUNK_BYTES = 64 * 1024
const MAX_LINKS = 40

const attempt = <A>(verb: string, path: string, call: () => A): Effect.Effect<A, DiskError> =>
  Effect.try({
    try: call,
    catch: (error) => new DiskError({ message: `Could not ${verb} ${path}: ${reasonOf(error)}.` }),
  })

const readLink = (path: string): string | undefined =>
  linkStats(path)?.isSymbolicLink() ? orUndefined(() => fs.readlinkSync(path)) : undefined

const realPath = (path: string, links = 0): string => {
  const real = realPathOf(path)
  if (real !== undefined || path === "/") return real ?? path
  const folder = realPath(dirname(path), links)
  const target = links < MAX_LINKS ? readLink(join(folder, basename(path))) : undefined
  // Joined without normalising, since a link may stand before a `..` in the target.
  return target === undefined
    ? resolve(folder, basename(path))
    : realPath(target.startsWith("/") ? target : `${folder}/${target}`, links + 1)
}

const read = (path: string, maxBytes: number): Buffer | undefined => {
  if (!fs.existsSync(dirname(path))) return undefined
  const stats = fs.statSync(path, { throwIfNoEntry: false })
  if (stats === undefined) return undefined
  if (!stats.isFile()) throw new Error(stats.isDirectory() ? "it is a folder" : "it is not a regular file")
  if (stats.size > maxBytes) throw new Error(`it has ${stats.size} bytes, and the limit is ${maxBytes}`)
  return fs.readFileSync(path)
}

const create = (path: string, bytes: Uint8Array): void => {
  const real = realPath(path)
  makeFolders(dirname(real))
  withFile(real, "wx", (fd) => {
    try {
      writeAll(fd, bytes, 0)
    } catch (error) {
      fs.rmSync(real)
      throw error
    }
  })
}

/** The file grows first, so that a full disk is met before any old byte is touched. */
const overwrite = (path: string, old: Uint8Array, bytes: Uint8Array): void =>
  withFile(path, "r+", (fd) => {
    try {
      writeAll(fd, bytes.subarray(old.length), old.length)
      writeAll(fd, bytes.subarray(0, old.length), 0)
      fs.ftruncateSync(fd, bytes.length)
    } catch (error) {
      orUndefined(() => fs.ftruncateSync(fd, old.length))
      orUndefined(() => writeAll(fd, old, 0))
      throw error
    }
  })

const put = (path: string, old: Uint8Array | undefined, bytes: Uint8Array): void =>
  old ? overwrite(path, old, bytes) : create(path, bytes)

const typeOf = (stats: fs.Stats): FileInfo["type"] => {
  if (stats.isFile()) return "file"
  return stats.isDirectory() ? "folder" : "other"
}

const checkWritable = (path: string): void => {
  const real = realPath(path)
  const nearest = ancestors(real).find((candidate) => fs.existsSync(candidate)) ?? "/"
  if (nearest !== real && !statOf(nearest)?.isDirectory()) throw new Error(`${nearest} is not a folder`)
  fs.accessSync(nearest, fs.constants.W_OK)
}

const chunks = (path: string): Stream.Stream<Uint8Array, DiskError> =>
  Stream.unwrap(
    Effect.gen(function* () {
      const fd = yield* Effect.acquireRelease(
        attempt("read", path, () => fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)),
        (opened) => Effect.sync(() => fs.closeSync(opened)),
      )
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES)
      return Stream.paginate(undefined, () =>
        Effect.map(
          attempt("read", path, () => fs.readSync(fd, buffer)),
          (length) => (length > 0 ? [[buffer.subarray(0, length)], Option.some(undefined)] : [[], Option.none()]),
        ),
      )
    }),
  )

export const nodeDisk: Layer.Layer<Disk> = Layer.succeed(Disk, {
  stat: (path) =>
    Effect.sync(() => {
      const stats = statOf(path)
      return stats && { type: typeOf(stats), size: stats.size, modifiedMs: stats.mtimeMs }
    }),
  realPath: (path) => Effect.sync(() => realPath(path)),
  readLink: (path) => Effect.sync(() => readLink(path)),
  list: (folder) =>
    Effect.sync(() => (fs.existsSync(folder) && orUndefined(() => fs.readdirSync(folder).toSorted())) || []),
  peek: (path) => attempt("read", path, () => readHead(path, 1024)),
  read: (path, maxBytes) => attempt("read", path, () => read(path, maxBytes)),
  chunks,
  swap: (path, expected, bytes) =>
    attempt("write", path, () => {
      const current = read(path, Infinity)
      if (current && expected ? !current.equals(expected) : current !== expected) return false
      put(path, current, bytes)
      return true
    }),
  checkWritable: (path) => attempt("write", path, () => checkWritable(path)),
  writePrivate: (path, content) =>
    attempt("write", path, () => {
      const draft = `${path}.${process.pid}.tmp`
      makePrivateFolder(dirname(path))
      fs.writeFileSync(draft, content, { mode: 0o600 })
      fs.renameSync(draft, path)
    }),
  makeFolder: (path) => attempt("create", path, () => makeFolders(path)),
  remove: (path) => attempt("remove", path, () => fs.rmSync(path, { force: true })),
  removeFolder: (path) => attempt("remove", path, () => fs.rmSync(path, { force: true, recursive: true })),
})
