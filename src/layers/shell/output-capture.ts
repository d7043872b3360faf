/** A command's output in bounded memory: its head and tail, with the whole of it, up to a cap, in a file. */
import { closeSync, openSync, readSync, writeSync } from "node:fs"
import type { MessagePort } from "node:worker_threads"
import { MAX_SPILL_BYTES } from "../../domain/limits.ts"
import { dirname } from "../../domain/path.ts"
import { LIVE_TAIL_CHARS } from "../../domain/session/state.ts"
import { inert, settled } from "../../domain/text.ts"
import type { Redactor } from "../../services/redactor.ts"
import { makePrivateFolder, orUndefined } from "../system/syscalls.ts"

/** Held back from the file until more follows, so that a secret is not missed for arriving in two pieces. */
const HELD_BYTES = 512

/** Smaller buffers may be slices of a pool that Node shares. */
const FREE_FROM_BYTES = 4096

const SEARCH_BYTES = 65_536

// oxlint-disable-next-line no-control-regex
const COLOURS = /\x1b\[[\d;:]*[mK]/g

export interface Capture {
  /** Takes the chunk over: it is empty afterwards. */
  readonly add: (chunk: Uint8Array) => void
  readonly latest: () => string
  readonly collect: () => string
  /** Calls `found` once the output has `text`, colours aside. The function that it gives ends the watch. */
  readonly watch: (text: string, among: "unread" | "new", found: () => void) => () => void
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

/** Gives a test, for each chunk in turn, of whether the output so far has `text`. */
const searchFor = (text: string): ((chunk: Uint8Array) => boolean) => {
  const decoder = new TextDecoder()
  let recent = ""
  return (chunk) => {
    // Enough is carried over for the text with colour codes all through it.
    recent = recent.slice(-(HELD_BYTES + 8 * text.length)) + decoder.decode(chunk, { stream: true })
    return recent.includes(text) || inert(recent).includes(text)
  }
}

const someOfFile = (path: string, from: number, test: (chunk: Uint8Array) => boolean): boolean => {
  const fd = openSync(path, "r")
  try {
    const chunk = Buffer.allocUnsafe(SEARCH_BYTES)
    for (let at = from, length; (length = readSync(fd, chunk, 0, chunk.length, at)) > 0; at += length)
      if (test(chunk.subarray(0, length))) return true
    return false
  } finally {
    closeSync(fd)
  }
}

const openSpill = (path: string): number => {
  makePrivateFolder(dirname(path))
  return openSync(path, "a", 0o600)
}

/** Without colours and secrets. Most output has neither, and is not made into text to find that out. */
const cleaned = (bytes: Buffer, { holdsSecret, redact }: Redactor["Service"]): Buffer =>
  bytes.includes("\x1b") || holdsSecret(bytes)
    ? Buffer.from(redact(bytes.toString("latin1").replace(COLOURS, "")), "latin1")
    : bytes

/** `redactor` is applied to what goes into the file. */
export const makeCapture = (spillPath: string, redactor: Redactor["Service"], maxChars: number): Capture => {
  // The rest is for the notes on what is left out, and on how the command ended.
  const halfBytes = Math.floor(maxChars / 2 - Math.min(1000, maxChars / 10))
  /** The first half holds the head. The second holds what follows it, and later slides along as the tail. */
  const window = Buffer.allocUnsafe(2 * halfBytes)
  let size = 0
  let unshown = 0
  let spill: { readonly fd: number | undefined; bytes: number } | undefined

  /** Where the unread output starts in the file. */
  let unreadFrom = 0
  const watchers = new Set<(chunk: Uint8Array) => void>()
  let held = Buffer.of()

  const keep = (bytes: Uint8Array, holdBack = HELD_BYTES): void => {
    if (spill?.fd === undefined || spill.bytes >= MAX_SPILL_BYTES) return
    const { fd } = spill
    const raw = Buffer.concat([held, bytes])
    const clean = cleaned(raw, redactor)
    const ready = Math.max(0, clean.length - holdBack)
    held = Buffer.from(clean.subarray(ready))
    spill.bytes += orUndefined(() => writeSync(fd, clean, 0, ready)) ?? MAX_SPILL_BYTES
    free(raw)
    free(clean)
  }
  const flush = (): void => keep(new Uint8Array(), 0)

  const add = (chunk: Uint8Array): void => {
    const fits = Math.max(0, Math.min(chunk.length, window.length - size))
    if (fits > 0) window.set(chunk.subarray(0, fits), size)
    const rest = chunk.subarray(fits)
    if (rest.length > 0 && size <= window.length) {
      spill ??= { fd: orUndefined(() => openSpill(spillPath)), bytes: 0 }
      unreadFrom = spill.bytes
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
    // A copy, since one that finds its text may start another watch at once.
    if (watchers.size > 0) Array.from(watchers).forEach((watcher) => watcher(chunk))
    free(chunk)
  }

  const unreadHas = (test: (chunk: Uint8Array) => boolean): boolean => {
    if (size <= window.length) return size > 0 && test(window.subarray(0, size))
    return orUndefined(() => someOfFile(spillPath, unreadFrom, test)) === true || test(window)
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
    watch: (text, among, found) => {
      const test = searchFor(text)
      const watcher = (chunk: Uint8Array): void => void (test(chunk) && watchers.delete(watcher) && found())
      if (among === "unread" && unreadHas(test)) found()
      else watchers.add(watcher)
      return () => watchers.delete(watcher)
    },
    close: () => {
      flush()
      if (spill?.fd !== undefined) closeSync(spill.fd)
      if (spill) spill.bytes = MAX_SPILL_BYTES
    },
  }
}
