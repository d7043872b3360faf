/**
 * Models and editors speak LF; files keep the line ends that they have. A file may be millions of empty lines, so
 * everything here takes time and memory in proportion to its text, and little of each for a line.
 */
import { TextDiff } from "effect"
import { sharedEnd, sharedStart } from "../text.ts"

const LF = 10
const CR = 13
const LINE_ENDS = ["\n", "\r\n"]

/** A diff takes time in proportion to its lines times the edits that it may search for. */
const MAX_DIFF_WORK = 10_000_000
const MAX_DIFF_LINES = 100_000

/** With millions of matches, `replaceAll` takes ten times the time and the memory. */
export const swap = (text: string, part: string, by: string): string =>
  text.includes(part) ? text.split(part).join(by) : text

export const toLf = (text: string): string => swap(text, "\r\n", "\n")

/** How many line ends there are in a part of `text`. */
export const lineEndsIn = (text: string, from = 0, to = text.length): number => {
  let found = 0
  for (let at = from; at < to; at++) if (text.charCodeAt(at) === LF) found++
  return found
}

/** The number, from 1, of the line that holds `offset`. */
export const lineAt = (text: string, offset: number): number => lineEndsIn(text, 0, offset) + 1

/** Where the line that holds `offset` starts. */
export const lineStart = (text: string, offset: number): number =>
  offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1

/** The lines in which two texts differ: from `start` in both, up to the last `end` characters of each. */
export const changedLines = (a: string, b: string): { readonly start: number; readonly end: number } => {
  const start = lineStart(a, sharedStart(a, b))
  const alike = sharedEnd(a.slice(start), b.slice(start))
  const isWholeLines = [a, b].every((text) => text.length - alike === start || text[text.length - alike - 1] === "\n")
  const lineEnd = a.indexOf("\n", a.length - alike)
  if (isWholeLines) return { start, end: alike }
  return { start, end: lineEnd < 0 ? 0 : a.length - lineEnd - 1 }
}

/** A diff in bounded time: the larger the texts, the sooner lines count as replaced. Undefined for too many lines. */
export const diffLines = (before: string, after: string): ReadonlyArray<TextDiff.Edit<string>> | undefined => {
  const lines = lineEndsIn(before) + lineEndsIn(after) + 1
  return lines > MAX_DIFF_LINES
    ? undefined
    : TextDiff.lines(before, after, { maxEdits: Math.floor(MAX_DIFF_WORK / lines) })
}

const countLineEnds = (text: string): { readonly all: number; readonly crlf: number } => {
  let [all, crlf] = [0, 0]
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) !== LF) continue
    all++
    if (text.charCodeAt(at - 1) === CR) crlf++
  }
  return { all, crlf }
}

const lineEndsOf = (text: string): string | undefined => {
  const { all, crlf } = countLineEnds(text)
  if (all === 0) return undefined
  if (crlf === 0) return "LF"
  return crlf === all ? "CRLF" : "mixed"
}

/** A sentence on how the line ends differ, which a comparison of the two texts in LF does not show. */
export const lineEndChange = (before: string, after: string): string | undefined => {
  if (!before.includes("\r\n") && !after.includes("\r\n")) return undefined
  const [from, to] = [lineEndsOf(before), lineEndsOf(after)]
  if (from && to && from !== to) return `Line ends change from ${from} to ${to}.`
  return from === "mixed" && before !== after && toLf(before) === toLf(after) ? "Only line ends change." : undefined
}

export const usualLineEnd = (text: string): string => {
  const { all, crlf } = countLineEnds(text)
  return crlf * 2 > all ? "\r\n" : "\n"
}

/** For each line of `after`, the line of `before` that it is, or whose place it takes. For a new line, -1. */
const alignLines = (before: string, after: string): Int32Array => {
  const sources = new Int32Array(lineEndsIn(after) + 1).fill(-1)
  let [from, to] = [0, 0]
  const pair = (source: number, count: number): void => {
    for (let line = 0; line < count; line++) sources[to + line] = source + line
  }
  const { start, end } = changedLines(before, after)
  const [old, next] = [before.slice(start, before.length - end), after.slice(start, after.length - end)]
  const first = lineEndsIn(before, 0, start)
  pair(0, first)
  from = first
  to = first

  const edits = diffLines(old, next)
  if (!edits) pair(from, Math.min(lineEndsIn(old), lineEndsIn(next)))
  let replaced = 0
  for (const { _tag, items } of edits ?? []) {
    if (_tag === "Equal") pair(from, items.length)
    if (_tag === "Insert") pair(from - replaced, Math.min(replaced, items.length))
    if (_tag !== "Insert") from += items.length
    if (_tag !== "Delete") to += items.length
    replaced = _tag === "Delete" ? items.length : 0
  }

  to = first + lineEndsIn(next)
  pair(first + lineEndsIn(old), lineEndsIn(after, after.length - end))
  return sources
}

/** Gives `after` with a line end for each line: that of its line in `original`, or else `usual`. */
const lineByLine = (before: string, after: string): ((original: string, usual: string) => string) => {
  const sources = alignLines(before, after)
  const lines = after.split("\n")
  const pieces = Array<string>(2 * lines.length - 1)
  const isCrlf = new Uint8Array(lineEndsIn(before))
  lines.forEach((text, line) => void (pieces[2 * line] = text))
  return (original, usual) => {
    for (let at = 0, line = 0; at < original.length; at++) {
      if (original.charCodeAt(at) === LF) isCrlf[line++] = original.charCodeAt(at - 1) === CR ? 1 : 0
    }
    for (let line = 0; 2 * line + 1 < pieces.length; line++) {
      const source = sources[line] ?? -1
      const own = source >= 0 && source < isCrlf.length ? LINE_ENDS[isCrlf[source] ?? 0] : undefined
      pieces[2 * line + 1] = own ?? usual
    }
    return pieces.join("")
  }
}

/**
 * For replacing `before` by `after`, both in LF. The function takes `before` as a file spells it, and gives `after` with
 * those line ends: a line that stays keeps its own, and a new one gets the usual, or `otherwise` if there is none.
 */
export const lineEndKeeper = (before: string, after: string, otherwise = "\n"): ((original: string) => string) => {
  let inMixed: ReturnType<typeof lineByLine> | undefined
  let inCrlf: string | undefined
  return (original) => {
    const { all, crlf } = countLineEnds(original)
    const isUsuallyCrlf = all === 0 ? otherwise === "\r\n" : crlf * 2 > all
    if (crlf === 0 || crlf === all) return isUsuallyCrlf ? (inCrlf ??= swap(after, "\n", "\r\n")) : after
    inMixed ??= lineByLine(before, after)
    return inMixed(original, isUsuallyCrlf ? "\r\n" : "\n")
  }
}

/** `next` with the line ends of `original`. */
export const keepLineEnds = (original: string, next: string): string =>
  lineEndKeeper(toLf(original), toLf(next))(original)
