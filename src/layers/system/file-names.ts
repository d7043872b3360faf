/** File names are bytes. Those that are not UTF-8 become text that no real name can be, since it holds a NUL. */
import { isUtf8 } from "node:buffer"
import type * as fs from "node:fs"
import { linkStats } from "./syscalls.ts"

export const escaped = (name: Buffer): string =>
  isUtf8(name)
    ? name.toString()
    : name.toString("latin1").replace(/[\x80-\xff]/g, (byte) => `\0${byte.charCodeAt(0).toString(16)}`)

const fromBytes = (latin1: string): string =>
  latin1
    .split("/")
    .map((name) => escaped(Buffer.from(name, "latin1")))
    .join("/")

/** The paths in a list of git's, each of which ends in a NUL. */
export const pathsIn = (output: Uint8Array): ReadonlyArray<string> => {
  const bytes = Buffer.from(output.buffer, output.byteOffset, output.length)
  return (isUtf8(bytes) ? bytes.toString().split("\0") : bytes.toString("latin1").split("\0").map(fromBytes)).slice(
    0,
    -1,
  )
}

/** Whether the path is UTF-8, so that it can be given to a program as it is. */
export const isPlain = (path: string): boolean => !path.includes("\0")

/** The path as the system takes it. */
export const onDisk = (path: string): fs.PathLike =>
  isPlain(path)
    ? path
    : Buffer.concat(path.split(/\0(..)/).map((part, index) => Buffer.from(part, index % 2 ? "hex" : "utf8")))

export const statsAt = (path: string): fs.Stats | undefined => linkStats(onDisk(path))

export const below = (folder: string, name: string): string => (folder === "/" ? `/${name}` : `${folder}/${name}`)
