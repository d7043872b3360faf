/** Recognises images by their bytes, never by their name. */
import { MAX_SOURCE_IMAGE_BYTES } from "../limits.ts"
import { type ImageBlock, textBlock, type UserBlock } from "../model/message.ts"

type MediaType = ImageBlock["source"]["media_type"]

export const imageType = (bytes: Uint8Array): MediaType | undefined => {
  const start = Buffer.from(bytes.subarray(0, 12)).toString("latin1")
  if (start.startsWith("\x89PNG\r\n\x1a\n")) return "image/png"
  if (start.startsWith("\xff\xd8\xff")) return "image/jpeg"
  if (/^GIF8[79]a/.test(start)) return "image/gif"
  if (/^RIFF.{4}WEBP/s.test(start)) return "image/webp"
  return undefined
}

export const leftOut = (why: string): UserBlock => textBlock(`[An image was left out: ${why}.]`)

/** The image as a block of any size, or a note that says why it was left out. `Media` then scales it to fit. */
export const imageBlock = (content: Uint8Array | string): UserBlock => {
  const bytes = typeof content === "string" ? Buffer.from(content, "base64") : Buffer.from(content)
  const type = imageType(bytes)
  if (type === undefined) return leftOut("it is not PNG, JPEG, GIF or WebP")
  if (bytes.length > MAX_SOURCE_IMAGE_BYTES) return leftOut(`it is over ${MAX_SOURCE_IMAGE_BYTES} bytes`)
  return { type: "image", source: { type: "base64", media_type: type, data: bytes.toString("base64") } }
}
