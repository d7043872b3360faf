/** The difference between two texts in LF as unified hunks, numbered as in the file, and found in bounded time. */
import { TextDiff } from "effect"
import { count } from "../text.ts"
import { changedLines, diffLines, lineAt, lineEndsIn, lineStart } from "./line-ends.ts"

const CONTEXT_LINES = 3
const SIGNS = { Equal: " ", Delete: "-", Insert: "+" }

/** Each text from the first line that differs to the last, and a few lines on each side. */
export interface Region {
  readonly old: string
  readonly next: string
  /** How many lines of the file come before it. */
  readonly offset: number
  readonly firstChange: number
}

export const changedRegion = (old: string, next: string): Region => {
  const { start, end } = changedLines(old, next)
  let [from, to] = [start, old.length - end]
  for (let line = 0; line < CONTEXT_LINES; line++) {
    from = lineStart(old, Math.max(0, from - 1))
    to = old.indexOf("\n", to) + 1 || old.length
  }
  const firstChange = lineAt(old, start)
  return {
    old: old.slice(from, to),
    next: next.slice(from, next.length - (old.length - to)),
    offset: firstChange - 1 - lineEndsIn(old, from, start),
    firstChange,
  }
}

/** Undefined for too many lines to compare. */
export const hunksOf = ({ old, next, offset }: Region): ReadonlyArray<TextDiff.Hunk> | undefined => {
  const edits = diffLines(old, next)
  return (
    edits &&
    TextDiff.hunks(edits, { context: CONTEXT_LINES }).map((hunk) => ({
      ...hunk,
      beforeStart: hunk.beforeStart + offset,
      afterStart: hunk.afterStart + offset,
    }))
  )
}

/** A hunk counts lines from 0. An empty range is named by the line before it. */
const range = (start: number, lines: number): string => `${lines === 0 ? start : start + 1},${lines}`

const format = ({ beforeStart, beforeLines, afterStart, afterLines, lines }: TextDiff.Hunk): string =>
  `@@ -${range(beforeStart, beforeLines)} +${range(afterStart, afterLines)} @@\n` +
  lines
    .map(({ _tag, text }) => SIGNS[_tag] + (text.endsWith("\n") ? text : `${text}\n\\ No newline at end of file\n`))
    .join("")

export interface ShownHunks {
  readonly hunks: ReadonlyArray<TextDiff.Hunk>
  readonly patch: string
  /** Says what was left out. */
  readonly note: string | undefined
}

/** As many whole hunks as fit. A part of one would show a change that is not there. */
export const patchWithin = (hunks: ReadonlyArray<TextDiff.Hunk>, maxChars: number): ShownHunks => {
  let [patch, taken] = ["", 0]
  for (const hunk of hunks) {
    const text = format(hunk)
    if (patch.length + text.length > maxChars) break
    patch += text
    taken++
  }
  const left = hunks.length - taken
  const note = left > 0 ? `Too large to show whole: ${count(left, "changed part")} left out.` : undefined
  return { hunks: hunks.slice(0, taken), patch, note }
}

/** The hunks as an old text and a new one, for a client that compares texts. A line of dots marks each gap. */
export const sidesOf = (hunks: ReadonlyArray<TextDiff.Hunk>): ReadonlyArray<string> =>
  ["Insert", "Delete"].map((other) =>
    hunks.map(({ lines }) => lines.map(({ _tag, text }) => (_tag === other ? "" : text)).join("")).join("…\n"),
  )
