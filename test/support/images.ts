/** PNG files of any size, and the outline of a PDF. */
import { crc32, deflateSync } from "node:zlib"

const uint32 = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex")

const chunk = (type: string, data: Buffer) => {
  const body = Buffer.concat([Buffer.from(type), data])
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))])
}

/** One row of grey pixels, in base64. Images of different shades have different bytes. */
export const png = (shade: number, width = 1) =>
  Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([uint32(width), uint32(1), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.alloc(1 + width, shade).fill(0, 0, 1))),
    chunk("IEND", Buffer.alloc(0)),
  ]).toString("base64")

/** Its pages are in a compressed object stream, as most programs write them. */
export const pdf = (pages: number, trailer = "") =>
  Buffer.concat([
    Buffer.from("%PDF-1.5\n1 0 obj\n<</Type/ObjStm/Filter/FlateDecode>>\nstream\n"),
    deflateSync(`<</Type/Pages>>${"<</Type /Page>>".repeat(pages)}`),
    Buffer.from(`\nendstream\nendobj\ntrailer<<${trailer}>>\n%%EOF\n`),
  ])

/** An image as part of a prompt. */
export const imagePart = (data: string) => ({ type: "image", mimeType: "image/png", data })
