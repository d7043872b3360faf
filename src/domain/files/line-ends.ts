/** Models and editors speak LF; files keep the line ends that they have. */
import { TextDiff } from "effect"

/** Past this many changed lines the rest of a diff counts as replaced, which bounds its time. */
const MAX_EDITS = 2000

export const toLf = (text: string): string => text.replaceAll("\r\n", "\n")

/** The lines of `text`, each with its line end. */
export const linesOf = (text: string): ReadonlyArray<string> => text.match(/[^\n]*\n|[^\n]+/g) ?? []

const occurrences = (text: string, part: string): number => {
  let found = 0
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) found++
  return found
}

/** The number, from 1, of the line that holds `offset`. */
export const lineAt = (text: string, offset: number): number => occurrences(text.slice(0, offset), "\n") + 1

export const usualLineEnd = (text: string, otherwise = "\n"): string => {
  const all = occurrences(text, "\n")
  if (all === 0) return otherwise
  return occurrences(text, "\r\n") * 2 > all ? "\r\n" : "\n"
}

/** `next` with the line ends of `original`: a line that stays keeps its own, and a new one gets `lineEnd`. */
export const keepLineEnds = (original: string, next: string, lineEnd = usualLineEnd(original)): string => {
  const wanted = toLf(next)
  const crlf = occurrences(original, "\r\n")
  const isUniform = crlf === (lineEnd === "\n" ? 0 : occurrences(original, "\n"))
  if (isUniform) return wanted.replaceAll("\n", lineEnd)

  const lines = linesOf(original)
  const kept: Array<string> = []
  let at = 0
  let replaced: ReadonlyArray<string> = []
  for (const { _tag, items } of TextDiff.diff(lines.map(toLf), linesOf(wanted), { maxEdits: MAX_EDITS })) {
    if (_tag === "Insert") {
      // A line that takes another's place takes its line end too.
      const ends = replaced.map((line) => usualLineEnd(line, lineEnd))
      kept.push(items.map((line, index) => line.replace("\n", ends[index] ?? lineEnd)).join(""))
      continue
    }
    const run = lines.slice(at, at + items.length)
    at += items.length
    replaced = _tag === "Delete" ? run : []
    if (_tag === "Equal") kept.push(run.join(""))
  }
  return kept.join("")
}
