/** A change to a file as numbered lines, with the words that changed picked out. */
import { type DiffRow, diffRows } from "../../view/diff-rows.ts"
import { type Change, patchOf } from "../../view/patch.ts"
import { fold, hang, revealed, wrap } from "./layout.ts"
import { bold, dim, green, type Lines, plain, red, underline } from "./style.ts"

const SIGNS = { added: ["+", green], removed: ["-", red], same: [" ", plain] } as const

const drawRow = ({ kind, number, parts, isUnended }: DiffRow, digits: number, width: number): Lines => {
  if (kind === "gap") return [dim("⋮".padStart(digits))]
  const [sign, paint] = SIGNS[kind]
  const code = parts.map(({ text, changed }) => (changed ? bold(underline(revealed(text))) : revealed(text))).join("")
  return [
    ...hang(`${dim(String(number).padStart(digits))} ${paint(sign)} `, fold(code, width - digits - 3).map(paint)),
    ...(isUnended ? [dim(`${" ".repeat(digits)}   (no line end)`)] : []),
  ]
}

export interface DrawnDiff {
  readonly lines: Lines
  readonly tally: string
}

export const drawDiff = (change: Change, width: number): DrawnDiff => {
  const patch = patchOf(change)
  const { lastLine, added, removed, note } = patch
  const lines = diffRows(patch).flatMap((row) => drawRow(row, String(lastLine).length, width))
  const tally = [added > 0 && green(`+${added}`), removed > 0 && red(`-${removed}`)]
  return {
    lines: [...(note ? wrap(revealed(note), width).map(dim) : []), ...lines],
    tally: tally.filter(Boolean).join(" "),
  }
}
