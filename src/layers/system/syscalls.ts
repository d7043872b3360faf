/** Small pieces over `node:fs` that several layers need. */
import * as fs from "node:fs"
import { Predicate } from "effect"
import { dirname } from "../../domain/path.ts"
import { messageOf } from "../../domain/text.ts"

export const codeOf = (error: unknown): unknown => (Predicate.hasProperty(error, "code") ? error.code : undefined)

/** The result of a call whose failure changes nothing. */
export const orUndefined = <A>(call: () => A): A | undefined => {
  try {
    return call()
  } catch {
    return undefined
  }
}

/** The system's reason in words, without the call and the path that Node adds. */
export const reasonOf = (error: unknown): string =>
  codeOf(error) === "ENOSPC"
    ? "the disk is full (ENOSPC)"
    : messageOf(error).replace(/^(E[A-Z]+): ([^,]*),.*$/s, "$2 ($1)")

export const statOf = (path: string): fs.Stats | undefined =>
  orUndefined(() => fs.statSync(path, { throwIfNoEntry: false }))

/** As `statOf`, but of a link itself. */
export const linkStats = (path: fs.PathLike): fs.Stats | undefined =>
  orUndefined(() => fs.lstatSync(path, { throwIfNoEntry: false }))

/** Undefined if nothing is there. Looking first spares the cost of an error. */
export const realPathOf = (path: string): string | undefined =>
  fs.existsSync(path) ? orUndefined(() => fs.realpathSync.native(path)) : undefined

/** None if the folder cannot be read. */
export const namesIn = (folder: string): ReadonlyArray<string> => orUndefined(() => fs.readdirSync(folder)) ?? []

export const withFile = <A>(path: fs.PathLike, flags: string | number, use: (fd: number) => A, mode?: number): A => {
  const fd = fs.openSync(path, flags, mode)
  try {
    return use(fd)
  } finally {
    fs.closeSync(fd)
  }
}

/** A write may take only part of what it is given, as it does just before the disk is full. */
export const writeAll = (fd: number, bytes: Uint8Array, position?: number): void => {
  for (let done = 0; done < bytes.length;) {
    done += fs.writeSync(fd, bytes, done, bytes.length - done, position === undefined ? null : position + done)
  }
}

/** Up to `length` bytes from the start of a file, as a part of `into`. Opening never blocks, even on a pipe. */
export const readHead = (path: fs.PathLike, length: number, into: Buffer = Buffer.allocUnsafe(length)): Buffer =>
  withFile(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK, (fd) =>
    into.subarray(0, fs.readSync(fd, into, 0, length, 0)),
  )

/** Node's own `recursive` never returns where a folder cannot be made for a missing parent, as under `/proc`. */
export const makeFolders = (path: string, mode?: number): void => {
  if (statOf(path)?.isDirectory()) return
  makeFolders(dirname(path), mode)
  try {
    fs.mkdirSync(path, mode)
  } catch (error) {
    // Another process may have made it meanwhile.
    if (!statOf(path)?.isDirectory()) throw error
  }
}

export const makePrivateFolder = (path: string): void => makeFolders(path, 0o700)

/** Loaded at first use, since loading it takes a fiftieth of the start-up. */
export const childProcess = (): typeof import("node:child_process") => process.getBuiltinModule("node:child_process")
