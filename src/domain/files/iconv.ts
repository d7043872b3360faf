/** All other encodings. Their tables are large, so this module is imported only when a file needs one. */
import iconv from "iconv-lite"
import type { Encoding } from "./encoding.ts"

/** A name that leaves the byte order open, and so needs a mark in the file. */
const isMarked = (name: string): boolean => /^utf\W?(16|32)$/i.test(name)

export const iconvEncoding = (name: string): Encoding | undefined =>
  iconv.encodingExists(name)
    ? {
        name,
        decode: (bytes) => iconv.decode(bytes, name, { stripBOM: isMarked(name) }),
        // A code page gives U+FFFD for a byte that it leaves undefined, and would take U+FFFD for that byte.
        encode: (text) => iconv.encode(/^(utf|gb18030)/i.test(name) ? text : text.replace(/\ufffd/g, "?"), name),
      }
    : undefined

/** Decodes a file chunk by chunk, keeping a character that spans two. */
export const chunkDecoder = (name: string): ((chunk: Uint8Array) => string) | undefined => {
  if (!iconv.encodingExists(name)) return undefined
  const decoder = iconv.getDecoder(name)
  return (chunk) => decoder.write(Buffer.from(chunk))
}
