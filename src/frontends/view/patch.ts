/** A change as the hunks of a unified diff, numbered as in the file. */
import { structuredPatch } from "diff"
import type { ToolCall } from "../../acp/v1/wire.ts"
import type { DiffDetails } from "../../domain/undo/change-list.ts"

const CONTEXT_LINES = 3
/** Past this, finding the smallest difference would hold up the screen, so all counts as replaced. */
const MAX_LINE_EDITS = 1000

interface Hunk {
  readonly oldStart: number
  readonly newStart: number
  /** Each starts with its sign: `+`, `-`, a space, or `\` for the note that a line has no end. */
  readonly lines: ReadonlyArray<string>
}

export interface Patch {
  readonly hunks: ReadonlyArray<Hunk>
  /** The highest line number in the hunks. */
  readonly lastLine: number
  readonly added: number
  readonly removed: number
  /** What the lines do not show. */
  readonly note: string | undefined
}

/** The texts may be only a region of a large file. `firstChange` is the file's line where they first differ. */
export interface Change extends DiffDetails {
  readonly oldText?: string | undefined
  readonly newText?: string
  readonly firstChange?: number | undefined
}

export const changeIn = ({ content, locations }: ToolCall): Change | undefined => {
  const diff = content?.find((part) => part.type === "diff")
  return (
    diff && { oldText: diff.oldText, newText: diff.newText, firstChange: locations?.[0]?.line, ...diff._meta?.tandem }
  )
}

/** Each with its line end, so that a last line that gains or loses one differs. */
const linesIn = (text: string): ReadonlyArray<string> => text.match(/[^\n]*\n|[^\n]+/g) ?? []

const signed = (sign: string, lines: ReadonlyArray<string>): ReadonlyArray<string> =>
  lines.flatMap((line) => (line.endsWith("\n") ? sign + line.slice(0, -1) : [sign + line, "\\"]))

const compare = ({ oldText = "", newText = "", firstChange = 0 }: Change): ReadonlyArray<Hunk> => {
  const [before, after] = [linesIn(oldText), linesIn(newText)]
  const differsAt = before.findIndex((line, index) => line !== after[index])
  const offset = Math.max(0, firstChange - 1 - (differsAt < 0 ? before.length : differsAt))
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_LINE_EDITS }
  const hunks = structuredPatch("", "", oldText, newText, "", "", options)?.hunks ?? [
    { oldStart: 1, newStart: 1, lines: [...signed("-", before), ...signed("+", after)] },
  ]
  return hunks.map(({ oldStart, newStart, lines }) => ({
    oldStart: oldStart + offset,
    newStart: newStart + offset,
    lines,
  }))
}

const parse = (patch: string): ReadonlyArray<Hunk> => {
  const hunks: Array<Hunk & { readonly lines: Array<string> }> = []
  for (const line of patch.split("\n").slice(0, -1)) {
    const [, oldStart, newStart] = /^@@ -(\d+),\d+ \+(\d+),/.exec(line) ?? []
    if (oldStart) hunks.push({ oldStart: Number(oldStart), newStart: Number(newStart), lines: [] })
    else hunks.at(-1)?.lines.push(line)
  }
  return hunks
}

const tally = (lines: ReadonlyArray<string>, sign: string): number => lines.filter((line) => line[0] === sign).length

export const patchOf = (change: Change): Patch => {
  const hunks = change.patch === undefined ? compare(change) : parse(change.patch)
  const all = hunks.flatMap(({ lines }) => lines)
  const { oldStart = 1, newStart = 1, lines = [] } = hunks.at(-1) ?? {}
  return {
    hunks,
    lastLine: Math.max(oldStart + tally(lines, "-"), newStart + tally(lines, "+")) + tally(lines, " ") - 1,
    added: tally(all, "+"),
    removed: tally(all, "-"),
    note: change.note ?? (hunks.length === 0 ? "No line changes." : undefined),
  }
}
