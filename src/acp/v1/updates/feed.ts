/** A client's cursor into a session's log. A client that reads slowly holds up only its own cursor. */
import { Effect, type Scope, Semaphore } from "effect"
import { referencedChars, withContents } from "../../../domain/session/content.ts"
import { isDelta, type SessionEvent } from "../../../domain/session/events.ts"
import type { Session } from "../../../services/sessions.ts"
import type { Peer } from "../../rpc/peer.ts"
import type { Position, SessionNotification } from "../wire.ts"
import { type ChildRouter, childRouter } from "./child-sessions.ts"
import { projector, type Viewer } from "./projector.ts"

/** Counted in updates, since one event can hold hundreds. The client reads one batch while the next is made. */
const BATCH_UPDATES = 200
/** A batch ends once it has this much large content to read. */
const BATCH_CONTENT_CHARS = 1_000_000
const MERGED_CHARS = 64_000
const AFTER_EVERY_PART = 1_000_000

/** What a projection must have seen, even unsent: the running cost, whose turn it is, open calls' output, and compactions. */
const CARRIED_OVER = new Set<SessionEvent["_tag"]>([
  "Metered",
  "Prompted",
  "CallOutput",
  "CallEnded",
  "CompactionStarted",
  "Compacted",
  "CompactionEnded",
  "TurnEnded",
])

/** Where a client joins: with a replay of everything, with only what is new, or where it left off. */
export type Start = "replay" | "now" | Position

export interface Feed {
  /** Waits until the client has been sent all that the log holds now. */
  readonly flush: Effect.Effect<void>
  readonly restart: (start: Start) => Effect.Effect<void>
  readonly position: () => Position
}

export const makeFeed = Effect.fnUntraced(function* (
  { id: sessionId, journal, recovery }: Session,
  peer: Peer,
  viewer: Viewer,
  start: Start,
): Effect.fn.Return<Feed, never, Scope.Scope> {
  const { events } = journal
  const lock = yield* Semaphore.make(1)
  let project = projector(viewer)
  let routeChildren: ChildRouter | undefined
  let next = 0
  let partsSent = 0
  let replayEnd = 0

  const seek = (to: Start): void => {
    project = projector(viewer)
    routeChildren = viewer.subagents ? childRouter(sessionId, events) : undefined
    replayEnd = to === "replay" ? events.length : 0
    if (to === "replay") next = 0
    else next = to === "now" ? events.length : Math.min(to[0], events.length)
    partsSent = typeof to === "string" || next === events.length ? 0 : to[1] + 1
    for (const event of events.slice(0, next)) if (CARRIED_OVER.has(event._tag)) project(event, true)
  }

  /** A replay joins each run of one message's deltas into one chunk. */
  const take = (): SessionEvent | undefined => {
    const first = events[next++]
    if (!first || !isDelta(first) || next > replayEnd) return first
    let { text } = first
    while (next < replayEnd && text.length < MERGED_CHARS) {
      const more = events[next]
      if (more?._tag !== first._tag || more.messageId !== first.messageId) break
      text += more.text
      next++
    }
    return { ...first, text, parts: undefined }
  }

  const notificationsOf = (event: SessionEvent): ReadonlyArray<SessionNotification> => {
    const index = next - 1
    const live = index >= replayEnd
    const isJoined = !live && isDelta(event)
    const turn = viewer.followsTurns || viewer.halfDuplex ? event.turnId : undefined
    const notifications = project(event, live, live || (index >= recovery.from && index < recovery.to))
      .map((update, part): SessionNotification => ({
        sessionId,
        update,
        _meta: { tandem: { at: [index, isJoined ? AFTER_EVERY_PART : part], turn } },
      }))
      .slice(partsSent)
    return routeChildren ? routeChildren(event, notifications) : notifications
  }

  /** Only the content that is shown is read. If the store cannot give it, the rest of the thread is still sent. */
  const batch = (end: number): Effect.Effect<ReadonlyArray<SessionNotification>> => {
    const notifications: Array<SessionNotification> = []
    let contentChars = 0
    while (notifications.length < BATCH_UPDATES && contentChars < BATCH_CONTENT_CHARS && next < end) {
      const event = take()
      const more = event ? notificationsOf(event) : []
      if (event && !isDelta(event)) contentChars += referencedChars(more)
      for (const notification of more) notifications.push(notification)
      partsSent = 0
    }
    if (contentChars === 0) return Effect.succeed(notifications)
    return Effect.orElseSucceed(journal.withContents(notifications), () => withContents(notifications, new Map()))
  }

  const { markup } = viewer
  const markedUp = (notifications: ReadonlyArray<SessionNotification>): ReadonlyArray<SessionNotification> =>
    markup ? notifications.map((one) => ({ ...one, update: markup.update(one.update) })) : notifications

  const sendUpTo = Effect.fnUntraced(function* (end: number) {
    while (next < end) {
      yield* peer.drained
      yield* Effect.uninterruptible(
        Effect.flatMap(
          Effect.suspend(() => batch(end)),
          (notifications) => peer.notify("session/update", markedUp(notifications)),
        ),
      )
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
