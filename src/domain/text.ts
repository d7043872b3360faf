/** Shortening and cleaning text. No function here splits a surrogate pair. */
import { jsonLine } from "./json.ts"

export const head = (text: string, max: number): string =>
  text.length <= max ? text : text.slice(0, max).replace(/[\ud800-\udbff]$/, "")

export const tail = (text: string, max: number): string =>
  text.length <= max ? text : text.slice(text.length - max).replace(/^[\udc00-\udfff]/, "")

/** How many characters two texts start with alike. */
export const sharedStart = (a: string, b: string): number => {
  const shortest = Math.min(a.length, b.length)
  let length = 0
  while (length < shortest && a.charCodeAt(length) === b.charCodeAt(length)) length++
  return length
}

/** How many characters two texts end with alike. */
export const sharedEnd = (a: string, b: string): number => {
  const shortest = Math.min(a.length, b.length)
  let length = 0
  while (length < shortest && a.charCodeAt(a.length - 1 - length) === b.charCodeAt(b.length - 1 - length)) length++
  return length
}

/** At most `max` characters: the head, a note that says what is missing, and the tail. */
export const clip = (text: string, max: number, advice = ""): string => {
  if (text.length <= max) return text
  const half = Math.max(0, Math.floor((max - advice.length - 60) / 2))
  const note = `${text.length - 2 * half} characters left out.${advice && ` ${advice}`}`
  return `${head(text, half)}\n[${note}]\n${tail(text, half)}`
}

export const oneLine = (text: string, max: number): string => {
  const line = head(text.trim(), max * 4).replace(/\s+/g, " ")
  return line.length <= max ? line : `${head(line, max - 1)}…`
}

/** A command's output with a note on a line of its own. */
export const withStatus = (output: string, status: string): string =>
  `${output}${/(^|\n)$/.test(output) ? "" : "\n"}[${status}]`

export const describeExit = ({ code, signal }: { readonly code?: number; readonly signal?: string }): string =>
  signal ? `Killed by ${signal}.` : `Exit code ${code}.`

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`

/** As many of the items as fit in `max` characters, with commas between them, and how many more there are. */
export const listed = (items: ReadonlyArray<string>, max: number, total = items.length): string => {
  let left = max
  const end = items.findIndex((item) => (left -= item.length + 2) < 0)
  const shown = end < 0 ? items : items.slice(0, end)
  return [...shown, ...(shown.length < total ? [`and ${total - shown.length} more`] : [])].join(", ")
}

/** With commas between the thousands. `Intl` would take longer to load than the rest of a turn. */
export const grouped = (amount: number): string => String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ",")

// oxlint-disable no-control-regex
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g
// oxlint-enable no-control-regex

/** Text that is safe on a terminal: no escape sequence, and no control character but tab and line feed. */
export const inert = (text: string): string => text.replace(ESCAPES, "").replace(CONTROLS, "")

/** A command's output as a terminal would leave it: a line redrawn after a carriage return keeps its last state. */
export const settled = (output: string): string =>
  inert(
    output.includes("\r")
      ? output
          .split("\n")
          .map((line) => line.split("\r").findLast((state) => inert(state) !== "") ?? "")
          .join("\n")
      : output,
  )

/** The message of a thrown value. One that has none, as many tagged errors do, is told by its name and its fields. */
export const messageOf = (thrown: unknown): string => {
  if (typeof thrown !== "object" || thrown === null) return String(thrown)
  if ("message" in thrown && typeof thrown.message === "string" && thrown.message !== "") return thrown.message
  const { _tag, ...fields }: Record<string, unknown> = { ...thrown }
  const name = [_tag, thrown instanceof Error && thrown.name].find((given) => typeof given === "string")
  const details = Object.keys(fields).length > 0 ? oneLine(jsonLine(fields), 1000) : undefined
  return [name, details].filter(Boolean).join(": ") || "It failed, and gave no reason."
}
