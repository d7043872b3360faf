/** A change to a file as numbered lines, with the words that changed picked out. */
import { structuredPatch, type StructuredPatchHunk } from "diff"
import { fold, hang, revealed } from "./layout.ts"
import { bold, dim, green, type Lines, plain, red, underline } from "./style.ts"

const CONTEXT_LINES = 3
/** Past this, finding the smallest difference would hold up the screen. */
const MAX_LINE_EDITS = 1000

const linesIn = (text: string): Lines => (text === "" ? [] : text.replace(/\n$/, "").split("\n"))

const hunksOf = (before: string, after: string): ReadonlyArray<Omit<StructuredPatchHunk, "oldLines" | "newLines">> =>
  structuredPatch("", "", before, after, "", "", { context: CONTEXT_LINES, maxEditLength: MAX_LINE_EDITS })?.hunks ?? [
    {
      oldStart: 1,
      newStart: 1,
      lines: [...linesIn(before).map((line) => `-${line}`), ...linesIn(after).map((line) => `+${line}`)],
    },
  ]

const wordsIn = (line = ""): Lines => line.slice(1).match(/[\p{L}\p{N}\p{M}_]+|./gsu) ?? []

const sharedStart = (one: Lines, other: Lines): number => {
  const index = one.findIndex((word, at) => word !== other[at])
  return index < 0 ? one.length : index
}

/** The text of `lines[index]`. Where one line took the place of another, the part that differs stands out. */
const marked = (lines: Lines, index: number): string => {
  const first = lines[index]?.startsWith("-") ? index : index - 1
  const signs = [-1, 0, 1, 2].map((step) => lines[first + step]?.[0] ?? " ").join("")
  if (!/^[^-]-\+[^+]$/.test(signs)) return revealed(lines[index]?.slice(1) ?? "")
  const [own, other] = [wordsIn(lines[index]), wordsIn(lines[index === first ? first + 1 : first])]
  const start = sharedStart(own, other)
  const end = own.length - sharedStart(own.slice(start).toReversed(), other.slice(start).toReversed())
  const part = (from: number, to?: number): string => revealed(own.slice(from, to).join(""))
  const hasCommonText = (part(0, start) + part(end)).trim() !== ""
  return hasCommonText ? part(0, start) + bold(underline(part(start, end))) + part(end) : part(0)
}

export interface DrawnDiff {
  readonly lines: Lines
  readonly tally: string
}

/** The texts may be an excerpt of the file; `firstChange` is the line of the file at which they first differ. */
export const drawDiff = (before: string, after: string, firstChange: number | undefined, width: number): DrawnDiff => {
  const [hunks, old, next] = [hunksOf(before, after), linesIn(before), linesIn(after)]
  const differsAt = next.findIndex((line, index) => line !== old[index])
  const offset = Math.max(0, (firstChange ?? 0) - 1 - (differsAt < 0 ? next.length : differsAt))
  const digits = String(offset + Math.max(old.length, next.length)).length
  const total = { "+": 0, "-": 0 }

  const lines = hunks.flatMap((hunk, hunkIndex) => {
    let [oldLine, newLine] = [hunk.oldStart + offset, hunk.newStart + offset]
    const rows = hunk.lines.flatMap((line, index) => {
      const sign = line.charAt(0)
      if (sign === "\\") return [dim(`${" ".repeat(digits)}   (no line end)`)]
      if (sign === "+" || sign === "-") total[sign]++
      const number = sign === "-" ? oldLine : newLine
      if (sign !== "+") oldLine++
      if (sign !== "-") newLine++
      const paint = sign === "+" ? green : sign === "-" ? red : plain
      return hang(
        `${dim(String(number).padStart(digits))} ${paint(sign)} `,
        fold(marked(hunk.lines, index), width - digits - 3).map(paint),
      )
    })
    return hunkIndex === 0 ? rows : [dim("⋮".padStart(digits)), ...rows]
  })
  const tally = [total["+"] > 0 && green(`+${total["+"]}`), total["-"] > 0 && red(`-${total["-"]}`)]
  return { lines, tally: tally.filter(Boolean).join(" ") }
}
