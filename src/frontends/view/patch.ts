/** Two versions of a text as the hunks of a unified diff, numbered as in the file. */
import { structuredPatch } from "diff"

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
  /** The highest line number in either version. */
  readonly lastLine: number
}

const linesIn = (text: string): ReadonlyArray<string> => (text === "" ? [] : text.replace(/\n$/, "").split("\n"))

/** The texts may be only a region of a large file. `firstChange` is the file's line where they first differ. */
export const patchOf = (oldText: string, newText: string, firstChange = 0): Patch => {
  const [before, after] = [linesIn(oldText), linesIn(newText)]
  const differsAt = before.findIndex((line, index) => line !== after[index])
  const offset = Math.max(0, firstChange - 1 - (differsAt < 0 ? before.length : differsAt))
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_LINE_EDITS }
  const hunks = structuredPatch("", "", oldText, newText, "", "", options)?.hunks ?? [
    { oldStart: 1, newStart: 1, lines: [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)] },
  ]
  return {
    hunks: hunks.map(({ oldStart, newStart, lines }) => ({
      oldStart: oldStart + offset,
      newStart: newStart + offset,
      lines,
    })),
    lastLine: offset + Math.max(before.length, after.length),
  }
}
