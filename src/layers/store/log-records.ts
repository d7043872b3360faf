/** The log's format: one JSON event a line. `docs/sessions.md` describes it. */
import { Option, Predicate, Schema } from "effect"
import { LOG_FORMAT, SessionEvent } from "../../domain/session/events.ts"

const parse = Option.liftThrowable((line: string): unknown => JSON.parse(line))
const decode = Schema.decodeUnknownOption(SessionEvent)

export interface Reading {
  readonly events: Array<SessionEvent>
  lost: number
  /** Set when the log is of a format that this release does not know. */
  newerFormat: number | undefined
}

export const emptyReading = (): Reading => ({ events: [], lost: 0, newerFormat: undefined })

export const readRecord = (reading: Reading, line: string): void => {
  let isDamaged = line.includes("\0")
  // After a power cut a file can hold a run of NULs where a write never landed.
  for (const record of line.split("\0")) {
    const text = record.trim()
    if (text === "") continue
    const value = parse(text)
    const format = Option.isSome(value) && Predicate.isObject(value.value) ? value.value.format : undefined
    if (Predicate.isNumber(format) && format > LOG_FORMAT) reading.newerFormat ??= format
    const event = Option.flatMap(value, decode)
    if (Option.isSome(event)) reading.events.push(event.value)
    else isDamaged = true
  }
  if (isDamaged) reading.lost++
}
