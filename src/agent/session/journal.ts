import { Effect, Latch } from "effect"
import { type SessionEvent, storable } from "../../domain/session/events.ts"
import type { Options } from "../../domain/session/options.ts"
import { advance, initialState } from "../../domain/session/state.ts"
import type { SessionLog, StoreError } from "../../services/session-store.ts"
import type { Journal } from "../../services/turn.ts"

/** A key can turn up in a prompt, a mentioned file, a diff or a command's output, so every event is redacted here. */
export const makeJournal = (log: SessionLog, redact: (text: string) => string): Journal => {
  const events: Array<SessionEvent> = [...log.events]
  let state = events.reduce(advance, initialState)
  let grown = Latch.makeUnsafe()

  const publish = (batch: ReadonlyArray<SessionEvent>): void => {
    for (const event of batch) {
      events.push(event)
      state = advance(state, event)
    }
    const waiting = grown
    grown = Latch.makeUnsafe()
    waiting.openUnsafe()
  }

  const reach = (position: number): Effect.Effect<void> =>
    Effect.suspend(() => (position < events.length ? Effect.void : Effect.andThen(grown.await, reach(position))))

  return {
    events,
    state: () => state,
    record: (batch) =>
      batch.length === 0
        ? Effect.void
        : Effect.suspend(() => {
            const stored = batch.map((event) => storable(event, redact))
            return log.append(stored, () => publish(stored))
          }),
    reach,
    sync: log.sync,
    report: log.report,
  }
}

export const configure = (journal: Journal, change: Partial<Options>): Effect.Effect<void, StoreError> =>
  Effect.suspend(() => {
    const options = { ...journal.state().options, ...change }
    return journal.record([{ _tag: "Configured", options, modeChanged: change.mode !== undefined }])
  })
