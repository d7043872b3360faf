/** Recognises images by their bytes, never by their name, and keeps out those that the API would refuse. */
import { Option } from "effect"
import { MAX_IMAGE_BYTES, MAX_IMAGE_SIDE } from "../limits.ts"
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

/** The markers from C0 to CF start a frame, but for three that are tables. */
const isFrame = (marker: number): boolean => marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker)

/** Steps from segment to segment, since a thumbnail inside one has a frame of its own. */
const jpegSides = (bytes: Buffer): ReadonlyArray<number> => {
  for (let at = 2; bytes[at] === 0xff;) {
    const marker = bytes.readUInt8(at + 1)
    if (isFrame(marker)) return [bytes.readUInt16BE(at + 5), bytes.readUInt16BE(at + 7)]
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2)
  }
  return []
}

const webpSides = (bytes: Buffer): ReadonlyArray<number> => {
  switch (bytes.toString("latin1", 12, 16)) {
    case "VP8 ":
      return [26, 28].map((at) => bytes.readUInt16LE(at) & 0x3fff)
    case "VP8L":
      return [0, 14].map((shift) => ((bytes.readUInt32LE(21) >>> shift) & 0x3fff) + 1)
    case "VP8X":
      return [24, 27].map((at) => bytes.readUIntLE(at, 3) + 1)
    default:
      return []
  }
}

const SIDES: Readonly<Record<MediaType, (bytes: Buffer) => ReadonlyArray<number>>> = {
  "image/png": (bytes) => [16, 20].map((at) => bytes.readUInt32BE(at)),
  "image/jpeg": jpegSides,
  "image/gif": (bytes) => [6, 8].map((at) => bytes.readUInt16LE(at)),
  "image/webp": webpSides,
}

/** A header that is cut short gives no size, and is left for the API to judge. */
const isOversized = (type: MediaType, bytes: Buffer): boolean =>
  Option.exists(Option.liftThrowable(SIDES[type])(bytes), (sides) => Math.max(...sides) > MAX_IMAGE_SIDE)

/** The image as a block, or a note that says why it was left out. */
export const imageBlock = (content: Uint8Array | string): UserBlock => {
  const bytes = typeof content === "string" ? Buffer.from(content, "base64") : Buffer.from(content)
  const type = imageType(bytes)
  const refuse = (why: string): UserBlock => textBlock(`[An image was left out: ${why}.]`)
  if (type === undefined) return refuse("it is not PNG, JPEG, GIF or WebP")
  if (bytes.length > MAX_IMAGE_BYTES) return refuse(`it is over ${MAX_IMAGE_BYTES} bytes`)
  if (isOversized(type, bytes)) return refuse(`it is over ${MAX_IMAGE_SIDE} pixels a side`)
  return { type: "image", source: { type: "base64", media_type: type, data: bytes.toString("base64") } }
}
