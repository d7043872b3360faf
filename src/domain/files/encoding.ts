/** The encodings that need no library: those that a byte order mark names, and the stand-in for one that is not known. */

/** Neither direction fails: each puts a substitute for what it cannot convert. `text-file.ts` checks the results. */
export interface Encoding {
  readonly name: string
  readonly decode: (bytes: Uint8Array) => string
  readonly encode: (text: string) => Uint8Array
}

const view = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)

export const UTF8: Encoding = {
  name: "UTF-8",
  decode: (bytes) => view(bytes).toString(),
  encode: (text) => Buffer.from(text),
}

const UTF16LE: Encoding = {
  name: "UTF-16LE",
  decode: (bytes) => view(bytes).toString("utf16le"),
  encode: (text) => Buffer.from(text, "utf16le"),
}

const UTF16BE: Encoding = {
  name: "UTF-16BE",
  decode: (bytes) => UTF16LE.decode(Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2))).swap16()),
  encode: (text) => Buffer.from(text, "utf16le").swap16(),
}

/** UTF-32LE's mark starts with UTF-16LE's, so it comes first. */
const MARKS: ReadonlyArray<readonly [name: string, mark: ReadonlyArray<number>]> = [
  [UTF8.name, [0xef, 0xbb, 0xbf]],
  ["UTF-32LE", [0xff, 0xfe, 0, 0]],
  ["UTF-32BE", [0, 0, 0xfe, 0xff]],
  [UTF16LE.name, [0xff, 0xfe]],
  [UTF16BE.name, [0xfe, 0xff]],
]

/** The name of the encoding whose byte order mark `bytes` start with. */
export const markOf = (bytes: Uint8Array): string | undefined =>
  MARKS.find(([, mark]) => mark.every((byte, at) => bytes[at] === byte))?.[0]

const spelling = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "")

export const builtInEncoding = (name: string): Encoding | undefined =>
  [UTF8, UTF16LE, UTF16BE].find((encoding) => spelling(encoding.name) === spelling(name))

/** With these two bytes ISO 2022 switches to a set of wide characters, which it spells in ASCII's bytes. */
const SHIFT_TO_WIDE = "\x1b$"
// oxlint-disable-next-line no-control-regex
const WIDE_RUNS = /\x1b\$[^]*?(?:\x1b\([BJ]|$)/g

/** Such bytes are valid UTF-8, and yet say of themselves that they are something else. */
export const isIso2022 = (bytes: Uint8Array): boolean => view(bytes).includes(SHIFT_TO_WIDE)

const HELD_BYTE = 0xdc

/**
 * For a file whose encoding is not known. Only its ASCII is read. Every other byte is held in the text as a lone
 * surrogate, which no real text has, and so goes back as it came.
 */
export const UNKNOWN: Encoding = {
  name: "an unknown encoding",
  decode: (bytes) => {
    const ascii = view(bytes).toString("latin1")
    const units = Buffer.from(ascii, "utf16le")
    const hold = (at: number): void => void (units[2 * at + 1] = HELD_BYTE)
    for (let at = 0; at < ascii.length; at++) if (ascii.charCodeAt(at) > 0x7f) hold(at)
    for (const { index, 0: run } of ascii.matchAll(WIDE_RUNS)) for (let at = 0; at < run.length; at++) hold(index + at)
    return units.toString("utf16le")
  },
  encode: (text) => Buffer.from(text, "latin1"),
}
