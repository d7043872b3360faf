import { describe, expect, test } from "vitest"
import { imageBlock } from "../../../src/domain/files/image.ts"
import { MAX_IMAGE_SIDE } from "../../../src/domain/limits.ts"

const le = (value: number, size: number) => Array.from({ length: size }, (_, index) => (value >>> (8 * index)) & 0xff)
const be = (value: number, size: number) => le(value, size).toReversed()
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, "latin1")))
const segment = (marker: number, body: Buffer) => bytes([0xff, marker], be(body.length + 2, 2), body)
const frame = (marker, width, height) => segment(marker, bytes([8], be(height, 2), be(width, 2)))
const webp = (chunk: string, ...body) => bytes("RIFF\0\0\0\0WEBP", chunk, "\0\0\0\0", ...body)

const HEADERS = {
  PNG: (width, height) => bytes("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", be(width, 4), be(height, 4)),
  GIF: (width, height) => bytes("GIF89a", le(width, 2), le(height, 2)),
  JPEG: (width, height) => bytes("\xff\xd8", frame(0xc0, width, height)),
  "progressive JPEG with a thumbnail, a table and padding": (width, height) =>
    bytes(
      "\xff\xd8",
      segment(0xe1, frame(0xc0, 1, 1)),
      segment(0xc4, Buffer.alloc(9, 0xee)),
      "\xff",
      frame(0xc2, width, height),
    ),
  "lossy WebP": (width, height) => webp("VP8 ", "\0\0\0\x9d\x01\x2a", le(width, 2), le(height, 2)),
  "lossless WebP": (width, height) => webp("VP8L", "\x2f", le((width - 1) | ((height - 1) << 14) | (1 << 28), 4)),
  "extended WebP": (width, height) => webp("VP8X", "\0\0\0\0", le(width - 1, 3), le(height - 1, 3)),
}

describe.each(Object.entries(HEADERS))("a %s", (_, header) => {
  test("passes up to the limit, and is left out when either side is over", () => {
    expect(imageBlock(header(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE)).type).toBe("image")
    expect(imageBlock(header(MAX_IMAGE_SIDE + 1, 1)).text).toContain("pixels a side")
    expect(imageBlock(header(1, MAX_IMAGE_SIDE + 1)).text).toContain("pixels a side")
  })

  test("may be cut short anywhere", () => {
    const whole = header(1, 1)
    for (let end = 0; end < whole.length; end++) expect(() => imageBlock(whole.subarray(0, end))).not.toThrow()
  })
})
