/** The parts of a file that show a model why its edit did not match. Every text here has LF line ends. */
import { head, sharedStart } from "../text.ts"
import { lineEndsIn, lineStart } from "./line-ends.ts"

export const MAX_QUOTED_LINES = 12
const MAX_QUOTED_CHARS = 300
const MAX_COMPARED_LINES = 20_000

const numbered = (line: string, number: number): string => `${number}\t${head(line, MAX_QUOTED_CHARS)}`

const firstLines = (text: string, count: number): ReadonlyArray<string> => {
  const lines = text.split("\n", count)
  return lines.length < count && lines.at(-1) === "" ? lines.slice(0, -1) : lines
}

/** The lines that hold `offsets`, which rise. */
export const linesAt = (text: string, offsets: Iterable<number>): string => {
  const quoted = new Map<number, string>()
  let [counted, number] = [0, 1]
  for (const offset of offsets) {
    number += lineEndsIn(text, counted, offset)
    counted = offset
    if (quoted.has(number)) continue
    const start = lineStart(text, offset)
    const [line = ""] = text.slice(start, start + 2 * MAX_QUOTED_CHARS).split("\n", 1)
    quoted.set(number, numbered(line, number))
  }
  return [...quoted.values()].join("\n")
}

const squeeze = (line: string): string => line.slice(0, MAX_QUOTED_CHARS).replace(/\s+/g, "")

const likeness = (target: string, line = ""): number =>
  line.includes(target) ? target.length : sharedStart(target, line)

/** All of a short text. Of a longer one, the lines that are most like `wanted`, white space aside. */
export const nearest = (text: string, wanted: string): string => {
  const lines = firstLines(text, MAX_COMPARED_LINES)
  const quote = (start: number, count: number): string =>
    lines
      .slice(start, start + count)
      .map((line, offset) => numbered(line, start + offset + 1))
      .join("\n")
  if (lines.length === 0) return "The file is empty."
  if (lines.length <= MAX_QUOTED_LINES) return `The whole file is:\n${quote(0, lines.length)}`

  const squeezed = lines.map(squeeze)
  const targets = firstLines(wanted, MAX_QUOTED_LINES).map(squeeze)
  let best = { start: -1, score: 2 }
  for (let start = 0; start < lines.length; start++) {
    const score = targets.reduce((sum, target, offset) => sum + likeness(target, squeezed[start + offset]), 0)
    if (score > best.score) best = { start, score }
  }
  const within = lines.length === MAX_COMPARED_LINES ? ` in the first ${MAX_COMPARED_LINES} lines` : ""
  return best.start < 0
    ? `Nothing${within} is like it. Read the file.`
    : `The nearest text${within} is:\n${quote(best.start, targets.length)}`
}
