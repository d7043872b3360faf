/** Fitting text into columns. Text from outside passes through `clean`, `label` or `revealed` before it is styled. */
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui"
import { count, inert, oneLine } from "../../../domain/text.ts"
import { codePointName, UNSEEN } from "../../view/unseen.ts"
import { dim, hints, inverse, type Lines } from "./style.ts"

const TAB = "    "
const LABEL_CHARS = 300

export const clean = (text: string): string => inert(text).replaceAll("\t", TAB)

export const label = (text: string): string => oneLine(inert(text), LABEL_CHARS)

const ALL_UNSEEN = new RegExp(UNSEEN, "gu")

/** For what the user approves: a character that would act, or not show, is spelled out. */
export const revealed = (text: string): string =>
  text
    .replaceAll("\t", TAB)
    .replace(ALL_UNSEEN, (character) =>
      inverse(
        character < " " ? `^${String.fromCharCode(character.charCodeAt(0) + 64)}` : `<${codePointName(character)}>`,
      ),
    )

export const fit = (line: string, width: number): string =>
  visibleWidth(line) <= width ? line : truncateToWidth(line, Math.max(1, width), dim("…"))

// oxlint-disable-next-line no-control-regex
const STYLE_OR_CHARACTER = /(\x1b\[\d+m)|.\p{M}*/gsu
const MAX_OPEN_STYLES = 12

/** Breaks one line of code at the edge, keeping every space. */
export const fold = (line: string, width: number): Lines => {
  const rows: Array<string> = []
  const styles: Array<string> = []
  let row = ""
  let used = 0
  for (const [piece, style] of line.matchAll(STYLE_OR_CHARACTER)) {
    const size = style ? 0 : visibleWidth(piece)
    if (style) styles.push(style)
    if (used > 0 && used + size > width) {
      rows.push(styles.length > 0 ? `${row}\x1b[0m` : row)
      row = styles.slice(-MAX_OPEN_STYLES).join("")
      used = 0
    }
    row += piece
    used += size
  }
  return [...rows, row]
}

/** The library's word wrap takes quadratic time on a line longer than any prose. */
const MAX_PROSE_CHARS = 5000

/** Breaks prose between words. */
export const wrap = (text: string, width: number): Lines =>
  text
    .split("\n")
    .flatMap((line) => (line.length > MAX_PROSE_CHARS ? fold : wrapTextWithAnsi)(line, Math.max(2, width)))

/** `first` goes before the first line, and `rest` before the others. */
export const hang = (first: string, lines: Lines, rest: string = " ".repeat(visibleWidth(first))): Lines =>
  lines.map((line, index) => (index === 0 ? first : rest) + line)

/** Hints side by side, on as many lines as it takes to keep each whole. */
export const hintLines = (width: number, ...parts: Lines): Lines => {
  const rows: Array<Array<string>> = []
  for (const part of parts) {
    const row = rows.at(-1)
    if (row && visibleWidth(hints(...row, part)) <= width - 2) row.push(part)
    else rows.push([part])
  }
  return rows.map((row) => `  ${hints(...row)}`)
}

export const padded = (text: string, width: number): string =>
  text + " ".repeat(Math.max(0, width - visibleWidth(text)))

/** The blocks that have any lines, with a blank line between them. */
export const spaced = (blocks: ReadonlyArray<Lines>): Lines =>
  blocks.filter((block) => block.length > 0).flatMap((block, index) => (index === 0 ? block : ["", ...block]))

/** At most `max` lines from one end, and a note of how many are left out. */
export const shortened = (lines: Lines, max: number, keep: "head" | "tail"): Lines => {
  if (lines.length <= max + 1) return lines
  const note = dim(`… ${count(lines.length - max, keep === "head" ? "more line" : "earlier line")}`)
  return keep === "head" ? [...lines.slice(0, max), note] : [note, ...lines.slice(-max)]
}
