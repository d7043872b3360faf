/** A patch as the rows of a unified diff, with the words that changed marked. */
import { type Change, diffWordsWithSpace } from "diff"
import { head, sharedStart } from "../../domain/text.ts"
import type { Patch } from "./patch.ts"

/** Past this many edits a comparison gives up, and all counts as replaced. */
const MAX_WORD_EDITS = 40

export interface DiffRow {
  readonly kind: "same" | "added" | "removed" | "gap"
  /** It is the file's last line, and has no line end. */
  readonly isUnended?: boolean
  readonly number?: number
  readonly parts: ReadonlyArray<{ readonly text: string; readonly changed?: boolean }>
}

const KINDS: Readonly<Record<string, DiffRow["kind"]>> = { "+": "added", "-": "removed", " ": "same" }

const textOf = (row: DiffRow): string => row.parts.map(({ text }) => text).join("")

/** A plain insertion or deletion is one piece. A word diff would break it up at each bracket that happens to match. */
const compare = (before: string, after: string): ReadonlyArray<Omit<Change, "count">> | undefined => {
  const added = after.length > before.length
  const [short, long] = added ? [before, after] : [after, before]
  const start = head(short, sharedStart(short, long)).length
  if (!long.endsWith(short.slice(start))) return diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS })
  return [
    { value: short.slice(0, start), added: false, removed: false },
    { value: long.slice(start, start + long.length - short.length), added, removed: !added },
    { value: short.slice(start), added: false, removed: false },
  ]
}

/** Pairs each run of removed rows with an equally long run of added ones that follows it. */
const markWords = (rows: Array<DiffRow>): void => {
  const initials = rows.map(({ kind }) => kind[0]).join("")
  for (const { index, 0: run } of initials.matchAll(/r+a*/g)) {
    const size = run.indexOf("a")
    if (2 * size !== run.length) continue
    for (let at = index; at < index + size; at++) {
      const [before, after] = [rows[at], rows[at + size]]
      if (!before || !after || textOf(before) === textOf(after)) continue
      const words = compare(textOf(before), textOf(after))
      if (!words?.some(({ added, removed, value }) => !added && !removed && value.trim())) continue
      const side = (other: "added" | "removed"): DiffRow["parts"] =>
        words.filter((word) => !word[other]).map((word) => ({ text: word.value, changed: word.added || word.removed }))
      rows[at] = { ...before, parts: side("added") }
      rows[at + size] = { ...after, parts: side("removed") }
    }
  }
}

export const diffRows = ({ hunks }: Patch): ReadonlyArray<DiffRow> => {
  const rows: Array<DiffRow> = []
  for (let { oldStart, newStart, lines } of hunks) {
    if (rows.length > 0) rows.push({ kind: "gap", parts: [] })
    for (const [index, line] of lines.entries()) {
      const kind = KINDS[line.charAt(0)]
      if (kind === undefined) continue
      const isUnended = lines[index + 1]?.startsWith("\\")
      rows.push({ kind, isUnended, number: kind === "removed" ? oldStart : newStart, parts: [{ text: line.slice(1) }] })
      if (kind !== "added") oldStart++
      if (kind !== "removed") newStart++
    }
  }
  markWords(rows)
  return rows
}
