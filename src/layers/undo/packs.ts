/**
 * The content of many small files in one, since making a file for each triples the time of a first snapshot. `ID.pack`
 * has the bytes, and `ID.index` says where each content is. A pack counts once it has its index.
 */
import * as fs from "node:fs"
import { join } from "../../domain/path.ts"
import { makePrivateFolder, namesIn, orUndefined, withFile } from "../system/syscalls.ts"

/** A pack stays as long as its store, so larger content has a file of its own, which can go sooner. */
export const MAX_PACKED_BYTES = 64 * 1024
const WRITE_EVERY_BYTES = 16 * MAX_PACKED_BYTES
const DIGEST_CHARS = 32

const packsIn = (store: string): string => join(store, "packs")

/** Each pack's path and index. An index has a line for each content: its digest, then its offset and its size. */
const indexesIn = (store: string): ReadonlyArray<readonly [pack: string, index: string]> =>
  namesIn(packsIn(store))
    .filter((name) => name.endsWith(".index"))
    .map((name) => join(packsIn(store), name))
    .map((path) => [path.replace(/index$/, "pack"), orUndefined(() => fs.readFileSync(path, "latin1")) ?? ""])

/** The digests of what is packed, each with a way to read its content. */
export const packedIn = (store: string): ReadonlyMap<string, () => Buffer> => {
  const packed = new Map<string, () => Buffer>()
  for (const [pack, index] of indexesIn(store)) {
    for (const line of index.split("\n").slice(0, -1)) {
      packed.set(line.slice(0, DIGEST_CHARS), () => {
        const [offset = 0, size = 0] = line.split(" ").slice(1).map(Number)
        const bytes = Buffer.allocUnsafe(size)
        return bytes.subarray(
          0,
          withFile(pack, "r", (fd) => fs.readSync(fd, bytes, 0, size, offset)),
        )
      })
    }
  }
  return packed
}

export interface PackWriter {
  readonly has: (blob: string) => boolean
  /** Takes at most `MAX_PACKED_BYTES`. */
  readonly put: (blob: string, bytes: Uint8Array) => void
  readonly finish: () => void
}

/** Each of these throws if the disk will not take it. */
export const writePack = (store: string, id: string): PackWriter => {
  const path = join(packsIn(store), id)
  const blobs = new Set(packedIn(store).keys())
  const waiting = Buffer.allocUnsafe(WRITE_EVERY_BYTES)
  let index = ""
  let size = 0
  let written = 0
  const write = (): void => {
    makePrivateFolder(packsIn(store))
    fs.appendFileSync(`${path}.pack`, waiting.subarray(0, size - written), { mode: 0o600 })
    written = size
  }
  return {
    has: (blob) => blobs.has(blob),
    put: (blob, bytes) => {
      if (size - written + bytes.length > waiting.length) write()
      blobs.add(blob)
      waiting.set(bytes, size - written)
      index += `${blob} ${size} ${bytes.length}\n`
      size += bytes.length
    },
    finish: () => {
      if (index === "") return
      write()
      fs.writeFileSync(`${path}.tmp`, index, { mode: 0o600 })
      fs.renameSync(`${path}.tmp`, `${path}.index`)
    },
  }
}
