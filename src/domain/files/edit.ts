/** Replacing text in a file. No character outside a match changes, and line ends need not match. */
import { Result } from "effect"
import { MAX_EDIT_BYTES } from "../limits.ts"
import { lineEndKeeper, toLf, usualLineEnd } from "./line-ends.ts"
import { linesAt, MAX_QUOTED_LINES, nearest } from "./quotes.ts"
import { matchesOf } from "./search.ts"

export interface Replacement {
  readonly from: string
  readonly to: string
  readonly all: boolean
  /** The text is of an unknown encoding, in which the byte after a non-ASCII one may be half of a character. */
  readonly asciiOnly?: boolean
}

/** `quote` shows the file's own text, so it is kept apart for callers that may not reveal it. */
export interface Mismatch {
  readonly why: string
  readonly quote: string
}

export const TOO_LARGE = `The result would be over the limit of ${MAX_EDIT_BYTES} bytes.`

/** Maps offsets in `toLf(text)`, which must be asked for in rising order, to offsets in `text`. */
const offsetsIn = (text: string): ((offset: number) => number) => {
  let skipped = 0
  let next = text.indexOf("\r\n")
  return (offset) => {
    for (; next >= 0 && next < offset + skipped; next = text.indexOf("\r\n", next + 2)) skipped++
    return offset + skipped
  }
}

/** Pieces are joined this many at a time, since there may be millions of a character each. */
const PIECES_AT_ONCE = 8192

/** `starts` are offsets in `toLf(text)`, and `wanted` and `next` are in LF too. */
const replaceAt = (text: string, starts: Int32Array, wanted: string, next: string): string => {
  const toOffset = offsetsIn(text)
  const keepLineEnds = lineEndKeeper(wanted, next, usualLineEnd(text))
  const forPlainMatch = keepLineEnds(wanted)
  const joined: Array<string> = []
  let pieces: Array<string> = []
  let done = 0
  for (const start of starts) {
    const from = toOffset(start)
    const to = toOffset(start + wanted.length)
    if (from > done) pieces.push(text.slice(done, from))
    pieces.push(to - from === wanted.length ? forPlainMatch : keepLineEnds(text.slice(from, to)))
    done = to
    if (pieces.length < PIECES_AT_ONCE) continue
    joined.push(pieces.join(""))
    pieces = []
  }
  return [...joined, ...pieces, text.slice(done)].join("")
}

const NOT_ASCII = /[\u0080-\uffff]/
const ASCII_ONLY =
  "The file is not UTF-8. Pass its encoding as encoding. Without that, both strings must be ASCII, and no match may start right after a character that is not."

const refuse = (why: string, quote = ""): Result.Result<never, Mismatch> => Result.fail({ why, quote })

/** A copy from `read` may start after the first line's number, and end before the last line's. */
const hasLineNumbers = (text: string): boolean => {
  const [first = "", ...rest] = text.replace(/\n$/, "").split("\n", MAX_QUOTED_LINES)
  return (rest.length > 0 ? rest : [first]).every((line) => /^ *\d+\t/.test(line))
}

const notFound = (wanted: string): string =>
  hasLineNumbers(wanted)
    ? "old_string was not found. It has read's line numbers, which are not in the file: leave each number and its tab out of both strings."
    : "old_string was not found. Copy it from the file exactly, white space included."

export const replaceText = (
  text: string,
  { from, to, all, asciiOnly }: Replacement,
): Result.Result<string, Mismatch> => {
  const [lf, wanted, next] = [toLf(text), toLf(from), toLf(to)]
  if (wanted === "") return refuse("old_string is empty. Use write to create a file.")
  if (asciiOnly && NOT_ASCII.test(from + to)) return refuse(ASCII_ONLY)

  const starts = matchesOf(lf, wanted, all ? {} : { overlapping: true, limit: MAX_QUOTED_LINES })
  if (starts.length === 0) return refuse(notFound(wanted), nearest(lf, wanted))
  if (wanted === next) return refuse("old_string and new_string are the same. Put the changed text in new_string.")
  if (starts.length > 1 && !all) {
    return refuse(
      "old_string matches more than once. Add surrounding lines to pick one, or set replace_all.",
      `The matches start on these lines:\n${linesAt(lf, starts)}`,
    )
  }
  if (asciiOnly && starts.some((start) => lf.charCodeAt(start - 1) > 0x7f)) return refuse(ASCII_ONLY)
  // A result may be far too large to make.
  if (lf.length + starts.length * (next.length - wanted.length) > MAX_EDIT_BYTES) return refuse(TOO_LARGE)
  return Result.succeed(replaceAt(text, starts, wanted, next))
}
