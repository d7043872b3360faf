/** Undoes a response's content codings as its body is pulled, so that nothing is decompressed beyond what is read. */
import { pipeline, type Transform } from "node:stream"
import * as zlib from "node:zlib"

type Chunks = AsyncIterable<Uint8Array>

const MAX_CODINGS = 4
/** One coding may unpack to endless padding for the next, which gives nothing that a reader could count. */
const MAX_CODED_BYTES = 32 * 1024 * 1024

/** Servers mean either of two formats by `deflate`. The one with a header starts with a method of 8. */
const inflate = (first: Uint8Array): Transform =>
  ((first[0] ?? 0) & 0x0f) === 8 ? zlib.createInflate() : zlib.createInflateRaw()

const DECODERS = new Map<string, (first: Uint8Array) => Transform>([
  ["gzip", () => zlib.createGunzip()],
  ["deflate", inflate],
  ["br", () => zlib.createBrotliDecompress()],
])
// It came with Node 22.15.
if (typeof zlib.createZstdDecompress === "function") DECODERS.set("zstd", () => zlib.createZstdDecompress())

export const ACCEPTED_CODINGS: string = [...DECODERS.keys()].join(", ")

/** Codings that are real, and not among ours. Any other word, such as `utf-8` or `none`, is a server's mistake. */
const OTHER_CODINGS = /^(zstd|(x-)?compress|dc[bz]|aes128gcm|exi|pack200-gzip|bzip2|xz|lzma|lz4|snappy)$/

async function* undo(chunks: Chunks, coding: string, decoder: (first: Uint8Array) => Transform): Chunks {
  const source = chunks[Symbol.asyncIterator]()
  try {
    const first = await source.next()
    if (first.done) return
    const whole = async function* (): Chunks {
      let size = 0
      for (let next: IteratorResult<Uint8Array> = first; !next.done; next = await source.next()) {
        size += next.value.length
        if (size > MAX_CODED_BYTES) throw new Error(`its ${coding} coding is over ${MAX_CODED_BYTES} bytes`)
        yield next.value
      }
    }
    yield* pipeline(whole, decoder(first.value), () => {})
  } catch (error) {
    throw error instanceof Error && "errno" in error && !("syscall" in error)
      ? new Error(`its ${coding} coding is damaged (${error.message})`)
      : error
  } finally {
    void source.return?.().catch(() => {})
  }
}

export const decoded = (body: Chunks, header: string): Chunks => {
  const codings = header.split(",").map((name) => name.trim().toLowerCase().replace("x-gzip", "gzip"))
  if (codings.length > MAX_CODINGS) throw new Error(`it has more than ${MAX_CODINGS} content codings`)
  return codings.reduceRight((chunks, coding) => {
    const decoder = DECODERS.get(coding)
    if (!decoder && OTHER_CODINGS.test(coding)) throw new Error(`its content coding ${coding} is not supported here`)
    return decoder ? undo(chunks, coding, decoder) : chunks
  }, body)
}
