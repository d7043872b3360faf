/** A client's cursor into a session's log. A client that reads slowly holds up only its own cursor. */
import { Effect, type Scope, Semaphore } from "effect"
import type { SessionEvent } from "../../domain/session/events.ts"
import type { Session } from "../../services/sessions.ts"
import type { Peer } from "../rpc/peer.ts"
import { projector, type Viewer } from "./updates.ts"
import type { Position, SessionNotification } from "./wire.ts"

const BATCH_EVENTS = 200
const MERGED_CHARS = 64_000
const AFTER_EVERY_PART = 1_000_000

/** What a projection must have seen, even unsent: the running cost, whose turn it is, and open calls' output. */
const CARRIED_OVER = new Set<SessionEvent["_tag"]>(["Metered", "Prompted", "CallOutput", "CallEnded"])

/** Where a client joins: with a replay of everything, with only what is new, or where it left off. */
export type Start = "replay" | "now" | Position

export interface Feed {
  /** Waits until the client has been sent all that the log holds now. */
  readonly flush: Effect.Effect<void>
  readonly restart: (start: Start) => Effect.Effect<void>
  readonly position: () => Position
}

export const makeFeed = Effect.fnUntraced(function* (
  { id: sessionId, journal }: Session,
  peer: Peer,
  viewer: Viewer,
  start: Start,
): Effect.fn.Return<Feed, never, Scope.Scope> {
  const { events } = journal
  const lock = yield* Semaphore.make(1)
  let project = projector(viewer)
  let next = 0
  let partsSent = 0
  let replayEnd = 0

  const seek = (to: Start): void => {
    project = projector(viewer)
    replayEnd = to === "replay" ? events.length : 0
    if (to === "replay") next = 0
    else next = to === "now" ? events.length : Math.min(to[0], events.length)
    partsSent = typeof to === "string" || next === events.length ? 0 : to[1] + 1
    for (const event of events.slice(0, next)) if (CARRIED_OVER.has(event._tag)) project(event, true)
  }

  /** A replay joins each run of deltas into one chunk. */
  const take = (): SessionEvent | undefined => {
    const first = events[next++]
    if (first?._tag !== "Text" && first?._tag !== "Thought") return first
    let { text } = first
    while (next < replayEnd && text.length < MERGED_CHARS) {
      const more = events[next]
      if (more?._tag !== first._tag) break
      text += more.text
      next++
    }
    return { _tag: first._tag, text }
  }

  const batch = (end: number): ReadonlyArray<SessionNotification> => {
    const notifications: Array<SessionNotification> = []
    for (let taken = 0; taken < BATCH_EVENTS && next < end; taken++) {
      const event = take()
      for (const [part, update] of (event ? project(event, next > replayEnd) : []).entries()) {
        if (part >= partsSent) notifications.push({ sessionId, update, _meta: { tandem: { at: [next - 1, part] } } })
      }
      partsSent = 0
    }
    return notifications
  }

  const sendUpTo = Effect.fnUntraced(function* (end: number) {
    while (next < end) {
      yield* peer.drained
      yield* Effect.uninterruptible(Effect.suspend(() => peer.notify("session/update", batch(end))))
    }
  }, lock.withPermits(1))
  const flush = Effect.suspend(() => sendUpTo(events.length))

  seek(start)
  yield* Effect.forkScoped(
    Effect.forever(
      Effect.suspend(() => Effect.andThen(journal.reach(next), flush)),
      { disableYield: true },
    ),
  )
  return {
    flush,
    restart: (to) => Effect.andThen(lock.withPermit(Effect.sync(() => seek(to))), flush),
    position: () => [Math.max(next - 1, 0), AFTER_EVERY_PART],
  }
})
