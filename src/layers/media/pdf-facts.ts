/** Counts a PDF's pages without parsing it, in time and memory that a compressed stream cannot blow up. */
import { constants, inflateSync } from "node:zlib"
import type { PdfFacts } from "../../services/media.ts"
import { orUndefined } from "../system/syscalls.ts"

const MAX_INFLATED_BYTES = 32 * 1024 * 1024
/** Each attempt counts as this much, whatever it gives. */
const ATTEMPT_BYTES = 8192

const pagesIn = (text: string): number => text.match(/\/Type\s*\/Page(?![A-Za-z\d])/g)?.length ?? 0

export const pdfFacts = (content: Uint8Array): PdfFacts => {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.length)
  const text = bytes.toString("latin1")
  let pages = pagesIn(text)
  let left = MAX_INFLATED_BYTES
  // Since PDF 1.5 most objects, pages among them, are packed into compressed object streams.
  for (const { index, 0: head } of text.matchAll(/\/ObjStm\b[^]{0,400}?stream\r?\n/g)) {
    const options = { maxOutputLength: left, finishFlush: constants.Z_SYNC_FLUSH }
    const objects = orUndefined(() => inflateSync(bytes.subarray(index + head.length), options))
    if (!objects) break
    pages += pagesIn(objects.toString("latin1"))
    left -= Math.max(objects.length, ATTEMPT_BYTES)
    if (left <= 0) break
  }
  return { pages, isEncrypted: /\/Encrypt\s*(\d+\s+\d+\s+R|<<)/.test(text) }
}
