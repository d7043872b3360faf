/**
 * Decides what is worth a notification, and when. It only reads what holders publish, so no turn waits for it.
 * Whatever happens next in a session withdraws its alert if that has not gone out yet.
 */
import { Clock, Effect, FiberMap, Stream } from "effect"
import { LONG_TURN_MS } from "../../../domain/limits.ts"
import type { LatestTurn } from "../../../domain/session/activity.ts"
import type { StopReason } from "../../../domain/session/events.ts"
import { oneLine } from "../../../domain/text.ts"
import type { SessionChange } from "../../../services/session-store.ts"
import { questionAlert } from "../../view/question-alert.ts"
import type { Presence } from "./presence.ts"

/** A push holds about 4,000 bytes. */
const TEXT_CHARS = 250

/** What the service worker is sent. */
export interface Alert {
  readonly sessionId: string
  readonly title: string
  readonly body: string
  /** The same for the same question or turn, and for no other. */
  readonly tag: string
}

export interface AlertOptions {
  readonly presence: Presence
  /** How long someone at the desk has to react before a device is notified. */
  readonly waitMs: number
  readonly send: (alert: Alert, exceptDevices: ReadonlyArray<string>) => Effect.Effect<void>
}

type Listed = Extract<SessionChange, { readonly _tag: "Listed" }>

/** Whoever cancelled a turn knows of it. */
const STOPS: Readonly<Record<StopReason, string | undefined>> = {
  end_turn: "Finished.",
  max_tokens: "Stopped: the reply reached its limit.",
  max_turn_requests: "Stopped: the turn reached its limit.",
  refusal: "Stopped: the model refused.",
  cancelled: undefined,
}

const outcomeOf = ({ end }: LatestTurn): string | undefined => {
  if (end === undefined) return "Failed: the process that ran the turn has stopped."
  return end.stop === undefined ? `Failed: ${end.error ?? "the turn ended in an error."}` : STOPS[end.stop]
}

const endedSoonWithoutError = ({ startedMs, end }: LatestTurn): boolean =>
  end?.stop !== undefined && end.atMs - startedMs < LONG_TURN_MS

const alertOf = ({ entry }: Listed, tag: string, body: string): Alert => ({
  sessionId: entry.id,
  title: oneLine(entry.title, TEXT_CHARS),
  body: oneLine(body, TEXT_CHARS),
  tag,
})

export const raiseAlerts = Effect.fnUntraced(function* <E>(
  changes: Stream.Stream<ReadonlyArray<SessionChange>, E>,
  { presence, waitMs, send }: AlertOptions,
) {
  const sinceMs = yield* Clock.currentTimeMillis
  const pending = yield* FiberMap.make<string>()
  /** By session: its open question, and its latest turn that was seen to run or to end. */
  const seen = new Map<string, { readonly question?: string; readonly running?: string; readonly ended?: string }>()

  /** An editor or a terminal cannot say whether its user is there, so one that prompted is given time to show it. */
  const mayBeAtDesk = (turn: LatestTurn | undefined): boolean => turn === undefined || !presence.isPage(turn.from)

  const raiseForQuestion = Effect.fnUntraced(function* (change: Listed) {
    const { entry, turn, question } = change
    if (mayBeAtDesk(turn) || (yield* presence.devicesWatching(entry.id)).length > 0) yield* Effect.sleep(waitMs)
    const { tag, body } = questionAlert(entry.id, question)
    yield* send(alertOf(change, tag, body), yield* presence.devicesWatching(entry.id))
  })

  const raiseForEnd = Effect.fnUntraced(function* (change: Listed, turn: LatestTurn) {
    const { id } = change.entry
    const isWatched = Effect.map(presence.devicesWatching(id), (devices) => devices.length > 0)
    const outcome = outcomeOf(turn)
    if (outcome === undefined || (yield* isWatched)) return
    if (mayBeAtDesk(turn)) {
      if (endedSoonWithoutError(turn)) return
      yield* Effect.sleep(waitMs)
      if (yield* isWatched) return
    }
    yield* send(alertOf(change, `turn ${id} ${turn.id}`, outcome), [])
  })

  const take = (change: SessionChange): Effect.Effect<unknown> => {
    if (change._tag !== "Listed") {
      seen.delete(change.id)
      return FiberMap.remove(pending, change.id)
    }
    const { entry, turn } = change
    const { id, activity } = entry
    const before = seen.get(id) ?? {}
    // An earlier release does not say which question it is.
    const question = activity === "waiting" ? (change.question?.id ?? "") : undefined
    const isIdle = activity === "idle"
    seen.set(id, { question, running: isIdle ? undefined : turn?.id, ended: isIdle ? turn?.id : before.ended })

    if (question !== undefined)
      return question === before.question ? Effect.void : FiberMap.run(pending, id, raiseForQuestion(change))
    const hasJustEnded =
      isIdle && turn && turn.id !== before.ended && (turn.end ? turn.end.atMs >= sinceMs : turn.id === before.running)
    if (hasJustEnded) return FiberMap.run(pending, id, raiseForEnd(change, turn))
    return isIdle && before.question === undefined ? Effect.void : FiberMap.remove(pending, id)
  }

  yield* Stream.runForEach(changes, (batch) => Effect.forEach(batch, take, { discard: true }))
}, Effect.scoped)
