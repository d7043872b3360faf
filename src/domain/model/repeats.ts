/**
 * Notices a model that goes round in circles. A call repeats when the model has made it before and got the same result.
 * Any new call or new result is progress and clears the counts, so running the tests after each edit is no loop.
 * Two calls that alternate with the same results are a loop.
 */
import { digest } from "../digest.ts"
import type { ToolUse } from "./message.ts"

export interface Answered {
  readonly call: ToolUse
  readonly text: string
}

/** Takes each step's calls, and gives how often the most repeated of them has been made since the last progress. */
export type RepeatCounter = (step: ReadonlyArray<Answered>) => number

/** A result may name its own call, as the file of a long output does. */
const keyOf = ({ call: { id, name, input }, text }: Answered): string =>
  digest(`${name}\0${JSON.stringify(input)}\0${text.replaceAll(id, "")}`)

export const makeRepeatCounter = (): RepeatCounter => {
  const seen = new Set<string>()
  const counts = new Map<string, number>()
  return (step) => {
    const keys = [...new Set(step.map(keyOf))]
    if (keys.some((key) => !seen.has(key))) counts.clear()
    for (const key of keys) {
      seen.add(key)
      counts.set(key, (counts.get(key) ?? 0) + 1)
    }
    return Math.max(0, ...keys.map((key) => counts.get(key) ?? 0))
  }
}
