/**
 * Bytes to text and back, with no guessing. Encoding a file's text gives the bytes that it was decoded from, and
 * decoding what was encoded gives the text, so a change to the text changes nothing else.
 */
import { Effect, Result } from "effect"
import { digest } from "../digest.ts"
import { sharedStart } from "../text.ts"
import { builtInEncoding, type Encoding, isIso2022, markOf, UNKNOWN, UTF8 } from "./encoding.ts"

export interface TextFile {
  /** With its own line ends, and without the byte order mark. */
  readonly text: string
  readonly encoding: Encoding
  readonly bom: boolean
}

/** A file whose form may be left out, for UTF-8 with no mark. */
type SomeText = Pick<TextFile, "text"> & Partial<TextFile>

const BOM = "\ufeff"

export const loadIconv: Effect.Effect<typeof import("./iconv.ts")> = Effect.promise(() => import("./iconv.ts"))

export const encodingNamed = (name: string): Effect.Effect<Encoding | undefined> => {
  const builtIn = builtInEncoding(name)
  return builtIn ? Effect.succeed(builtIn) : Effect.map(loadIconv, ({ iconvEncoding }) => iconvEncoding(name))
}

export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, 8192).includes(0)

const decodeExactly = (bytes: Uint8Array, encoding: Encoding | undefined): TextFile | undefined => {
  const text = encoding?.decode(bytes)
  if (!encoding || text === undefined || text.slice(0, 8192).includes("\0")) return undefined
  if (Buffer.compare(encoding.encode(text), bytes) !== 0) return undefined
  return text.startsWith(BOM) ? { text: text.slice(1), encoding, bom: true } : { text, encoding, bom: false }
}

/**
 * The text in `bytes`, by their byte order mark, else in the `named` encoding, else in UTF-8. Where that does not
 * give the same bytes back, the encoding is `UNKNOWN`. Undefined for a binary file.
 */
export const decodeText = (bytes: Uint8Array, named?: Encoding): TextFile | undefined => {
  const mark = markOf(bytes)
  const declared = mark === undefined ? named : (builtInEncoding(mark) ?? named)
  const file = decodeExactly(bytes, declared ?? (isIso2022(bytes) ? undefined : UTF8))
  return file ?? (isBinary(bytes) ? undefined : { text: UNKNOWN.decode(bytes), encoding: UNKNOWN, bom: false })
}

/** As `decodeText`, and also for UTF-32, whose mark names an encoding that has to be loaded. */
export const loadText = (bytes: Uint8Array, named?: Encoding): Effect.Effect<TextFile | undefined> => {
  const mark = markOf(bytes)
  const declared = mark === undefined ? Effect.succeed(named) : encodingNamed(mark)
  return Effect.map(declared, (encoding) => decodeText(bytes, encoding))
}

/** The file's bytes, or a sentence that names the character which its encoding cannot hold. */
export const encodeText = ({ text, encoding = UTF8, bom }: SomeText): Result.Result<Uint8Array, string> => {
  const whole = bom ? BOM + text : text
  const bytes = encoding.encode(whole)
  const back = encoding.decode(bytes)
  if (back === whole) return Result.succeed(bytes)
  const lost = String.fromCodePoint(whole.codePointAt(sharedStart(whole, back)) ?? 0xfffd)
  return Result.fail(
    `The file is in ${encoding.name}, which cannot hold ${JSON.stringify(lost)}. Use an escape or another character.`,
  )
}

/** What `text` is saved as, over `current`. A byte order mark outranks the `named` encoding. */
export const withText = (current: SomeText | undefined, text: string, named?: Encoding): TextFile => {
  const { encoding: own = UTF8, bom = false } = current ?? {}
  if (bom) return { text, encoding: own, bom }
  const encoding = named ?? own
  // A mark at the start belongs to the file, not to the text.
  return text.startsWith(BOM) ? { text: text.slice(1), encoding, bom: true } : { text, encoding, bom }
}

/** Text for someone to read. Of an unknown encoding it is as much as `like` can make out, with U+FFFD for the rest. */
export const readable = ({ text, encoding }: SomeText, like: Encoding = UTF8): string =>
  encoding === UNKNOWN ? withoutBom(like.decode(UNKNOWN.encode(text))) : text

/** Names a file's content, whatever encoding it was read in. A missing file is as an empty one. */
export const versionOf = (file: SomeText | undefined): string =>
  digest(file ? (file.encoding ?? UTF8).encode(file.text) : "")

export const withoutBom = (text: string): string => text.replace(/^\ufeff+/, "")
