/** What a holder publishes of a session beside its activity, so that another process can call the user without joining. */
import { Schema } from "effect"
import { type SessionEvent, StopReason } from "./events.ts"

export const OpenQuestion = Schema.Struct({ id: Schema.String, title: Schema.String })
export type OpenQuestion = typeof OpenQuestion.Type

const LatestTurn = Schema.Struct({
  id: Schema.String,
  /** The front end that prompted. */
  from: Schema.String,
  startedMs: Schema.Finite,
  /** Absent while it runs, and for good if its process died. */
  end: Schema.optional(
    Schema.Struct({ atMs: Schema.Finite, stop: Schema.optional(StopReason), error: Schema.optional(Schema.String) }),
  ),
})
export type LatestTurn = typeof LatestTurn.Type

export const Progress = Schema.Struct({ turn: Schema.optional(LatestTurn), question: Schema.optional(OpenQuestion) })
export type Progress = typeof Progress.Type

export const latestTurn = (events: ReadonlyArray<SessionEvent>): LatestTurn | undefined => {
  const event = events.findLast(({ _tag }) => _tag === "Prompted" || _tag === "TurnEnded")
  const start = event?._tag === "Prompted" ? event : events.findLast((earlier) => earlier._tag === "Prompted")
  if (start?.turnId === undefined || start.time === undefined) return undefined
  const end =
    event?._tag === "TurnEnded" ? { atMs: event.time ?? start.time, stop: event.stop, error: event.error } : undefined
  return { id: start.turnId, from: start.from, startedMs: start.time, end }
}
