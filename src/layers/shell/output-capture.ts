/** A command's output in bounded memory: its head and tail, with the whole of it, up to a cap, in a file. */
import { closeSync, openSync, writeSync } from "node:fs"
import type { MessagePort } from "node:worker_threads"
import { MAX_SPILL_BYTES } from "../../domain/limits.ts"
import { dirname } from "../../domain/path.ts"
import { LIVE_TAIL_CHARS } from "../../domain/session/state.ts"
import { settled } from "../../domain/text.ts"
import { makePrivateFolder, orUndefined } from "../system/syscalls.ts"

/** Held back from the file until more follows, so that a secret is not missed for arriving in two pieces. */
const HELD_BYTES = 512

/** Smaller buffers may be slices of a pool that Node shares. */
const FREE_FROM_BYTES = 4096

export interface Capture {
  /** Takes the chunk over: it is empty afterwards. */
  readonly add: (chunk: Uint8Array) => void
  readonly latest: () => string
  readonly collect: () => string
  readonly close: () => void
}

/** A port with no other end, which drops what is transferred to it. */
let drain: MessagePort | undefined

/** Frees a chunk now. Left to the garbage collector, a flood piles up tens of megabytes between collections. */
const free = ({ buffer, length }: Uint8Array): void => {
  if (length < FREE_FROM_BYTES || length !== buffer.byteLength || !(buffer instanceof ArrayBuffer)) return
  if (!drain) {
    drain = new (process.getBuiltinModule("node:worker_threads").MessageChannel)().port1
    drain.close()
  }
  orUndefined(() => drain?.postMessage(undefined, [buffer]))
}

/** Decodes bytes that may start or end inside a character. */
const textOf = (bytes: Buffer): string => settled(bytes.toString().replace(/^\ufffd{1,3}|\ufffd$/g, ""))

const openSpill = (path: string): number => {
  makePrivateFolder(dirname(path))
  return openSync(path, "a", 0o600)
}

/** `redact` is applied to what goes into the file. */
export const makeCapture = (spillPath: string, redact: (text: string) => string, maxChars: number): Capture => {
  // The rest is for the notes on what is left out, and on how the command ended.
  const halfBytes = Math.floor(maxChars / 2 - Math.min(1000, maxChars / 10))
  /** The first half holds the head. The second holds what follows it, and later slides along as the tail. */
  const window = Buffer.allocUnsafe(2 * halfBytes)
  let size = 0
  let unshown = 0
  let spill: { readonly fd: number | undefined; bytes: number } | undefined

  let held = ""

  const keep = (bytes: Uint8Array, holdBack = HELD_BYTES): void => {
    if (spill?.fd === undefined || spill.bytes >= MAX_SPILL_BYTES) return
    const { fd } = spill
    const clean = redact(held + Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1"))
    const ready = Math.max(0, clean.length - holdBack)
    held = clean.slice(ready)
    spill.bytes += orUndefined(() => writeSync(fd, clean.slice(0, ready), null, "latin1")) ?? MAX_SPILL_BYTES
  }
  const flush = (): void => keep(new Uint8Array(), 0)

  const add = (chunk: Uint8Array): void => {
    const fits = Math.max(0, Math.min(chunk.length, window.length - size))
    if (fits > 0) window.set(chunk.subarray(0, fits), size)
    const rest = chunk.subarray(fits)
    if (rest.length > 0 && size <= window.length) {
      spill ??= { fd: orUndefined(() => openSpill(spillPath)), bytes: 0 }
      keep(window)
    }
    if (rest.length > 0) {
      keep(rest)
      const newest = rest.subarray(-halfBytes)
      window.copyWithin(halfBytes, halfBytes + newest.length)
      window.set(newest, window.length - newest.length)
    }
    size += chunk.length
    unshown += chunk.length
    free(chunk)
  }

  return {
    add,
    latest: () => {
      const end = Math.min(size, window.length)
      const length = Math.min(unshown, LIVE_TAIL_CHARS, end)
      const gap = unshown > length ? "\n[…]\n" : ""
      unshown = 0
      return gap + textOf(window.subarray(end - length, end))
    },
    collect: () => {
      flush()
      const total = size
      size = 0
      unshown = 0
      if (total <= window.length) return settled(window.subarray(0, total).toString())
      const where = spill?.fd === undefined ? "" : ` The output, up to ${MAX_SPILL_BYTES} bytes, is in ${spillPath}.`
      const [first, last] = [window.subarray(0, halfBytes), window.subarray(halfBytes)].map(textOf)
      return `${first}\n[${total - window.length} bytes left out.${where}]\n${last}`
    },
    close: () => {
      flush()
      if (spill?.fd !== undefined) closeSync(spill.fd)
      if (spill) spill.bytes = MAX_SPILL_BYTES
    },
  }
}
