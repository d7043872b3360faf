/** Recognises images by their bytes, never by their name, and keeps out those that the API would refuse. */
import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE } from "./limits.ts"
import { type ImageBlock, textBlock, type UserBlock } from "./message.ts"

type MediaType = ImageBlock["source"]["media_type"]

export const imageType = (bytes: Uint8Array): MediaType | undefined => {
  const start = Buffer.from(bytes.subarray(0, 12)).toString("latin1")
  if (start.startsWith("\x89PNG\r\n\x1a\n")) return "image/png"
  if (start.startsWith("\xff\xd8\xff")) return "image/jpeg"
  if (/^GIF8[79]a/.test(start)) return "image/gif"
  if (/^RIFF.{4}WEBP/s.test(start)) return "image/webp"
  return undefined
}

const isOversizedPng = (bytes: Buffer): boolean =>
  bytes.length >= 24 && Math.max(bytes.readUInt32BE(16), bytes.readUInt32BE(20)) > MAX_IMAGE_SIDE

/** The image as a block, or a note that says why it was left out. */
export const imageBlock = (content: Uint8Array | string): UserBlock => {
  const bytes = typeof content === "string" ? Buffer.from(content, "base64") : Buffer.from(content)
  const type = imageType(bytes)
  const refuse = (why: string): UserBlock => textBlock(`[An image was left out: ${why}.]`)
  if (type === undefined) return refuse("it is not PNG, JPEG, GIF or WebP")
  if (bytes.length > MAX_IMAGE_BYTES) return refuse(`it is over ${MAX_IMAGE_BYTES} bytes`)
  if (type === "image/png" && isOversizedPng(bytes)) return refuse(`it is over ${MAX_IMAGE_SIDE} pixels a side`)
  return { type: "image", source: { type: "base64", media_type: type, data: bytes.toString("base64") } }
}
