/** A change as editors show it: the whole of a small file, the changed region of a large one. */
import { MAX_DIFF_CHARS } from "../limits.ts"
import type { Diff } from "../session/events.ts"
import { head, sharedEnd, sharedStart, tail } from "../text.ts"
import { changedLines, lineAt, lineStart, toLf } from "./line-ends.ts"

const WHOLE_DIFF_CHARS = 32_000
const CONTEXT_LINES = 3
const CONTEXT_CHARS = 2000

/** From `start` to `end`, and a few lines on each side. */
const withContext = (text: string, start: number, end: number): string => {
  let [from, to] = [start, end]
  for (let line = 0; line < CONTEXT_LINES; line++) {
    from = lineStart(text, Math.max(0, from - 1))
    to = text.indexOf("\n", to) + 1 || text.length
  }
  return text.slice(from, to)
}

/** Both texts, less most of the start and the end that they share. A minified file is one line of megabytes. */
const withShortContext = (old: string, next: string): ReadonlyArray<string> => {
  const start = sharedStart(old, next)
  const end = sharedEnd(old.slice(start), next.slice(start))
  return [old, next].map((text) => {
    const fromStart = start > CONTEXT_CHARS ? `…${tail(text, text.length - start + CONTEXT_CHARS)}` : text
    return end > CONTEXT_CHARS ? `${head(fromStart, fromStart.length - end + CONTEXT_CHARS)}…\n` : fromStart
  })
}

export const diffOf = (path: string, before: string | undefined, after: string): Diff => {
  const [old, next] = [toLf(before ?? ""), toLf(after)]
  const { start, end } = changedLines(old, next)
  const region = (text: string): string => withContext(text, start, text.length - end)
  const isSmall = old.length + next.length <= 2 * WHOLE_DIFF_CHARS
  const sides = isSmall ? [old, next] : withShortContext(region(old), region(next))
  const [oldText = "", newText = ""] = sides.map((text) =>
    text.length > MAX_DIFF_CHARS ? `${head(text, MAX_DIFF_CHARS)}\n[The rest is too long to show.]\n` : text,
  )
  return { path, oldText: before === undefined ? undefined : oldText, newText, line: lineAt(old, start) }
}
