/** Opens a session's log. A key can turn up in a prompt, a diff or a command's output, so every event is redacted here. */
import { Clock, Effect, HashSet, Latch, Layer, Semaphore, Stream } from "effect"
import { LARGE_CONTENT_CHARS } from "../../domain/limits.ts"
import { latestTurn } from "../../domain/session/activity.ts"
import { withReferences } from "../../domain/session/content.ts"
import { LOG_FORMAT, type SessionEvent } from "../../domain/session/events.ts"
import { emptyReading, readRecord, storable } from "../../domain/session/log-records.ts"
import { advanceAll, initialState, type SessionState } from "../../domain/session/state.ts"
import { oneLine } from "../../domain/text.ts"
import { Redactor } from "../../services/redactor.ts"
import { type LogBatch, SessionError, type SessionLog, SessionStore, StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import { makeContentCache } from "./content-cache.ts"

const QUESTION_TITLE_CHARS = 200

/**
 * Format 1 has its large content in its records, and may have more of it than memory holds. The event is given back with
 * references, once the store has their content. On a full disk it is given back as it was.
 */
const storeApart = (log: SessionLog, event: SessionEvent): Effect.Effect<SessionEvent> => {
  const contents = new Map<string, string>()
  const lighter = withReferences(event, contents)
  if (contents.size === 0) return Effect.succeed(event)
  return Effect.match(log.append({ records: [], contents }), { onSuccess: () => lighter, onFailure: () => event })
}

const readLog = Effect.fnUntraced(function* (sessionId: string, log: SessionLog) {
  const reading = emptyReading()
  const { events } = reading
  let mayHoldContent = false
  const readLines = Effect.fnUntraced(function* (lines: ReadonlyArray<string>) {
    for (const line of lines) {
      const at = events.length
      readRecord(reading, line)
      const event = events[at]
      if (event?._tag === "Opened") mayHoldContent = event.format === 1
      if (event && mayHoldContent && line.length >= LARGE_CONTENT_CHARS && reading.newerFormat === undefined)
        events[at] = yield* storeApart(log, event)
    }
  })
  yield* Stream.runForEachArray(log.records, readLines)
  // What was stored apart is synced now, and not while a cancel waits for the end of the first turn.
  if (reading.newerFormat === undefined) return yield* Effect.as(Effect.ignore(log.sync), reading)
  const message = `The session ${sessionId} has log format ${reading.newerFormat}, which is newer than this Tandem's (${LOG_FORMAT}). Upgrade Tandem to open it.`
  return yield* new SessionError({ reason: "newer_format", sessionId, message })
})

/** A log of an older format says so before its first new record, so that an older release refuses it whole. */
const upgrade = ({ format, cwd }: SessionState): ReadonlyArray<SessionEvent> =>
  format === LOG_FORMAT || cwd === undefined ? [] : [{ _tag: "Opened", format: LOG_FORMAT, cwd }]

/** What lists show after `batch`, if it names the session or moves it. */
const newHeading = (state: SessionState, batch: ReadonlyArray<SessionEvent>): LogBatch["heading"] => {
  const cwd = batch.findLast((event) => event._tag === "Opened")?.cwd ?? state.cwd
  const title =
    batch.findLast((event) => event._tag === "Titled")?.title ?? (cwd === state.cwd ? undefined : state.title)
  return title === undefined || cwd === undefined ? undefined : { cwd, title }
}

const make = Effect.fnUntraced(function* (sessionId: string) {
  const log = yield* (yield* SessionStore).open(sessionId)
  const { redact } = yield* Redactor
  const { events, lost } = yield* readLog(sessionId, log)
  const contents = makeContentCache(log)
  const writing = yield* Semaphore.make(1)
  const reservedIds = new Set<string>()
  let state = advanceAll(initialState, events)
  let grown = Latch.makeUnsafe()
  let isOpen = true
  yield* Effect.addFinalizer(() => writing.withPermit(Effect.sync(() => (isOpen = false))))

  const publish = (stored: ReadonlyArray<SessionEvent>): void => {
    for (const event of stored) events.push(event)
    state = advanceAll(state, stored)
    const waiting = grown
    grown = Latch.makeUnsafe()
    waiting.openUnsafe()
  }

  const write = (batch: ReadonlyArray<SessionEvent>, time: number): Effect.Effect<void, StoreError> => {
    if (!isOpen) return Effect.fail(new StoreError({ message: `The session ${sessionId} is no longer open here.` }))
    const large = new Map<string, string>()
    const stored = [...upgrade(state), ...batch].map((event) =>
      withReferences(storable(event, redact, time, event.turnId ?? state.turn?.id), large),
    )
    const heading = newHeading(state, stored)
    const records = stored.map((event) => JSON.stringify(event))
    return Effect.map(log.append({ records, contents: large, heading }), () => {
      contents.add(large)
      publish(stored)
    })
  }

  const reach = (position: number): Effect.Effect<void> =>
    Effect.suspend(() => (position < events.length ? Effect.void : Effect.andThen(grown.await, reach(position))))

  return Journal.of({
    events,
    lost,
    state: () => state,
    // What the store has taken is always published, so that memory and the log never disagree.
    append: (batch) =>
      batch.length === 0
        ? Effect.void
        : writing.withPermit(
            Effect.uninterruptible(Effect.flatMap(Clock.currentTimeMillis, (now) => write(batch, now))),
          ),
    reach,
    withContents: contents.fill,
    reserveCallId: (id) =>
      Effect.sync(() => {
        const isFree = !reservedIds.has(id) && !HashSet.has(state.callIds, id)
        reservedIds.add(id)
        return isFree
      }),
    sync: log.sync,
    report: (activity, asked) =>
      Effect.suspend(() => {
        const question = asked && { id: asked.id, title: oneLine(redact(asked.title), QUESTION_TITLE_CHARS) }
        return log.report(activity, { turn: latestTurn(events), question })
      }),
  })
})

export const storedJournal = (
  sessionId: string,
): Layer.Layer<Journal, SessionError | StoreError, Redactor | SessionStore> => Layer.effect(Journal, make(sessionId))
