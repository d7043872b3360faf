/** Bytes to text and back. For every file that decodes, encoding its text gives the same bytes. */
import { isUtf8 } from "node:buffer"
import { Result } from "effect"

/** `mixed` is UTF-8 with stray bytes, each of which is held in the text as a lone surrogate. */
export type Encoding = "utf8" | "utf16le" | "utf16be" | "latin1" | "mixed"

export interface TextFile {
  /** With its own line ends, and without the byte order mark. */
  readonly text: string
  readonly encoding: Encoding
  readonly bom: boolean
}

const BOM = "\ufeff"
const STRAY_BASE = 0xdc00
const MULTIBYTE =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}/
const HIGH_BYTES = new RegExp(`${MULTIBYTE.source}|[\\x80-\\xff]`, "g")

export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, 8192).includes(0)

const split = (text: string, encoding: Encoding): TextFile =>
  text.startsWith(BOM) ? { text: text.slice(1), encoding, bom: true } : { text, encoding, bom: false }

/** The text in `content`, or undefined for a binary file. */
export const decodeText = (content: Uint8Array): TextFile | undefined => {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.length)
  if (bytes.length % 2 === 0 && bytes.length > 0) {
    if (bytes.readUInt16LE() === 0xfeff) return split(bytes.toString("utf16le"), "utf16le")
    if (bytes.readUInt16BE() === 0xfeff) return split(Buffer.from(bytes).swap16().toString("utf16le"), "utf16be")
  }
  if (isBinary(bytes)) return undefined
  if (isUtf8(bytes)) return split(bytes.toString(), "utf8")
  const latin1 = bytes.toString("latin1")
  if (!MULTIBYTE.test(latin1)) return { text: latin1, encoding: "latin1", bom: false }
  const text = latin1.replace(HIGH_BYTES, (run) =>
    run.length > 1 ? Buffer.from(run, "latin1").toString() : String.fromCharCode(STRAY_BASE + run.charCodeAt(0)),
  )
  return split(text, "mixed")
}

/** The file's bytes, or a sentence that names the character which its encoding cannot hold. */
export const encodeText = ({ text, encoding, bom }: TextFile): Result.Result<Uint8Array, string> => {
  const whole = bom ? BOM + text : text
  switch (encoding) {
    case "utf8":
    case "utf16le":
      return Result.succeed(Buffer.from(whole, encoding))
    case "utf16be":
      return Result.succeed(Buffer.from(whole, "utf16le").swap16())
    case "latin1": {
      const [outside] = /[\u{100}-\u{10ffff}]/u.exec(whole) ?? []
      return outside === undefined
        ? Result.succeed(Buffer.from(whole, "latin1"))
        : Result.fail(`The file is Latin-1, which cannot hold "${outside}". Use an escape or another character.`)
    }
    case "mixed":
      return Result.succeed(
        Buffer.concat(
          whole
            .split(/([\udc80-\udcff])/u)
            .map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - STRAY_BASE) : Buffer.from(part))),
        ),
      )
  }
}

export const withoutBom = (text: string): string => text.replace(/^\ufeff+/, "")
