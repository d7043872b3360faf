/** Replacing text in a file. No character outside a match changes, and line ends need not match. */
import { Array as Arr, Result } from "effect"
import { MAX_DIFF_CHARS, MAX_EDIT_BYTES } from "../limits.ts"
import type { Diff } from "../session/events.ts"
import { head, sharedStart, tail } from "../text.ts"
import { keepLineEnds, lineAt, linesOf, toLf, usualLineEnd } from "./line-ends.ts"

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

const MAX_QUOTED_LINES = 12

const numbered = (lines: ReadonlyArray<string>, numbers: ReadonlyArray<number>): string =>
  numbers
    .slice(0, MAX_QUOTED_LINES)
    .map((number) => `${number}\t${head(lines[number - 1] ?? "", 300).replace(/\n$/, "")}`)
    .join("\n")

const squeeze = (line: string): string => line.replace(/\s+/g, "")

/** All of a short text. Of a longer one, the lines that are most like `wanted`, white space aside. */
const nearest = (text: string, wanted: string): string => {
  const lines = linesOf(text)
  if (lines.length === 0) return "The file is empty."
  if (lines.length <= MAX_QUOTED_LINES) return `The whole file is:\n${numbered(lines, Arr.range(1, lines.length))}`
  const squeezed = lines.map(squeeze)
  const targets = linesOf(wanted).slice(0, MAX_QUOTED_LINES).map(squeeze)
  const likeness = (target: string, line = ""): number =>
    line.includes(target) ? target.length : sharedStart(target, line)
  let best = { start: 0, score: 2 }
  for (let start = 0; start < lines.length; start++) {
    const score = targets.reduce((sum, target, offset) => sum + likeness(target, squeezed[start + offset]), 0)
    if (score > best.score) best = { start: start + 1, score }
  }
  const numbers = targets.map((_, offset) => best.start + offset).filter((number) => number <= lines.length)
  return best.start === 0 ? "Nothing is like it. Read the file." : `The nearest text is:\n${numbered(lines, numbers)}`
}

const find = (text: string, part: string, overlapping: boolean): ReadonlyArray<number> => {
  const starts: Array<number> = []
  const limit = overlapping ? MAX_QUOTED_LINES : Infinity
  const step = overlapping ? 1 : part.length
  for (let at = text.indexOf(part); at >= 0 && starts.length < limit; at = text.indexOf(part, at + step)) {
    starts.push(at)
  }
  return starts
}

/** Maps offsets in `toLf(text)`, which must be asked for in rising order, to offsets in `text`. */
const offsetsIn = (text: string): ((offset: number) => number) => {
  let skipped = 0
  let next = text.indexOf("\r\n")
  return (offset) => {
    for (; next >= 0 && next < offset + skipped; next = text.indexOf("\r\n", next + 2)) skipped++
    return offset + skipped
  }
}

const NOT_ASCII = /[\u0080-\uffff]/
const ASCII_ONLY =
  "The file is not UTF-8. Pass its encoding as encoding. Without that, both strings must be ASCII, and no match may start right after a character that is not."

export const replaceText = (
  text: string,
  { from, to, all, asciiOnly }: Replacement,
): Result.Result<string, Mismatch> => {
  if (asciiOnly && NOT_ASCII.test(from + to)) return Result.fail({ why: ASCII_ONLY, quote: "" })
  const lf = toLf(text)
  const wanted = toLf(from)
  if (wanted === "") return Result.fail({ why: "old_string is empty. Use write to create a file.", quote: "" })

  const starts = find(lf, wanted, !all)
  if (starts.length === 0) {
    const why = "old_string was not found. Copy it from the file exactly, white space included."
    return Result.fail({ why, quote: nearest(lf, wanted) })
  }
  if (wanted === toLf(to))
    return Result.fail({
      why: "old_string and new_string are the same. Put the changed text in new_string.",
      quote: "",
    })
  if (starts.length > 1 && !all) {
    const numbers = new Set(starts.map((start) => lineAt(lf, start)))
    return Result.fail({
      why: "old_string matches more than once. Add surrounding lines to pick one, or set replace_all.",
      quote: `The matches start on these lines:\n${numbered(linesOf(lf), [...numbers])}`,
    })
  }

  if (asciiOnly && starts.some((start) => lf.charCodeAt(start - 1) > 0x7f))
    return Result.fail({ why: ASCII_ONLY, quote: "" })

  const toOffset = offsetsIn(text)
  const lineEnd = usualLineEnd(text)
  const parts: Array<string> = []
  let done = 0
  for (const start of starts) {
    const matchStart = toOffset(start)
    const matchEnd = toOffset(start + wanted.length)
    const match = text.slice(matchStart, matchEnd)
    parts.push(text.slice(done, matchStart))
    parts.push(keepLineEnds(match, to, usualLineEnd(match, lineEnd)))
    done = matchEnd
  }
  return Result.succeed(parts.join("") + text.slice(done))
}

const WHOLE_DIFF_CHARS = 32_000
const CONTEXT_LINES = 3
const CONTEXT_CHARS = 2000

/** Both texts, less most of the start and the end that they share. A minified file is one line of megabytes. */
const withShortContext = (old: string, next: string): ReadonlyArray<string> => {
  const shortest = Math.min(old.length, next.length)
  let start = 0
  while (start < shortest && old[start] === next[start]) start++
  let end = 0
  while (end < shortest - start && old.at(-1 - end) === next.at(-1 - end)) end++
  return [old, next].map((text) => {
    const fromStart = start > CONTEXT_CHARS ? `…${tail(text, text.length - start + CONTEXT_CHARS)}` : text
    return end > CONTEXT_CHARS ? `${head(fromStart, fromStart.length - end + CONTEXT_CHARS)}…\n` : fromStart
  })
}

/** A change as editors show it: the whole of a small file, the changed region of a large one. */
export const diffOf = (path: string, before: string | undefined, after: string): Diff => {
  const [old, next] = [linesOf(toLf(before ?? "")), linesOf(toLf(after))]
  const shortest = Math.min(old.length, next.length)
  let first = 0
  while (first < shortest && old[first] === next[first]) first++
  let last = 0
  while (last < shortest - first && old.at(-1 - last) === next.at(-1 - last)) last++
  const isSmall = (before?.length ?? 0) + after.length <= 2 * WHOLE_DIFF_CHARS
  const region = (lines: ReadonlyArray<string>): string =>
    lines.slice(Math.max(0, first - CONTEXT_LINES), lines.length - last + CONTEXT_LINES).join("")
  const sides = isSmall ? [old.join(""), next.join("")] : withShortContext(region(old), region(next))
  const [oldText = "", newText = ""] = sides.map((text) =>
    text.length > MAX_DIFF_CHARS ? `${head(text, MAX_DIFF_CHARS)}\n[The rest is too long to show.]\n` : text,
  )
  return { path, oldText: before === undefined ? undefined : oldText, newText, line: first + 1 }
}
