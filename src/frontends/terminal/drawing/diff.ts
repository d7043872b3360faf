/** A change to a file as numbered lines, with the words that changed picked out. */
import { type Change, patchOf } from "../../view/patch.ts"
import { fold, hang, revealed, wrap } from "./layout.ts"
import { bold, dim, green, type Lines, type Paint, plain, red, underline } from "./style.ts"

const PAINTS: Readonly<Record<string, Paint>> = { "+": green, "-": red }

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

export const drawDiff = (change: Change, width: number): DrawnDiff => {
  const { hunks, lastLine, added, removed, note } = patchOf(change)
  const digits = String(lastLine).length

  const lines = hunks.flatMap((hunk, hunkIndex) => {
    let { oldStart: oldLine, newStart: newLine } = hunk
    const rows = hunk.lines.flatMap((line, index) => {
      const sign = line.charAt(0)
      if (sign === "\\") return [dim(`${" ".repeat(digits)}   (no line end)`)]
      const number = sign === "-" ? oldLine : newLine
      if (sign !== "+") oldLine++
      if (sign !== "-") newLine++
      const paint = PAINTS[sign] ?? plain
      return hang(
        `${dim(String(number).padStart(digits))} ${paint(sign)} `,
        fold(marked(hunk.lines, index), width - digits - 3).map(paint),
      )
    })
    return hunkIndex === 0 ? rows : [dim("⋮".padStart(digits)), ...rows]
  })
  const tally = [added > 0 && green(`+${added}`), removed > 0 && red(`-${removed}`)]
  return {
    lines: [...(note ? wrap(revealed(note), width).map(dim) : []), ...lines],
    tally: tally.filter(Boolean).join(" "),
  }
}
