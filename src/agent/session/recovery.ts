/** Brings a log that another process left, however it left it, to a state that turns can go on from. */
import { Effect } from "effect"
import { notice } from "../../domain/session/events.ts"
import { failOpenCalls } from "../../domain/session/state.ts"
import { count } from "../../domain/text.ts"
import { StoreError } from "../../services/session-store.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { FileWrites } from "../../services/session/file-writes.ts"
import { Journal } from "../../services/session/journal.ts"
import { configure } from "./configure.ts"

/** Ends a turn that the log shows as running but that nothing runs: its process died, or its disk was full. */
export const endLostTurn: Effect.Effect<void, StoreError, Journal> = Journal.use((journal) => {
  const state = journal.state()
  if (state.turn === undefined) return journal.append(failOpenCalls(state))
  const why = notice("warning", "The last turn was interrupted: its process stopped, or could not save it.")
  return journal.append([...failOpenCalls(state), why, { _tag: "TurnEnded", stop: "cancelled" }])
})

export const recover: Effect.Effect<void, StoreError, Checkpoints | FileWrites | Journal> = Effect.gen(function* () {
  const { lost, state, append } = yield* Journal
  if (lost !== state().lost) {
    const told = `${count(lost, "record")} of this session's log could not be read and ${lost === 1 ? "was" : "were"} skipped as damaged.`
    yield* append([{ _tag: "Recovered", lost }, notice("warning", told)])
  }
  for (const { path, setAside } of yield* (yield* FileWrites).mend) {
    const told = `The process was killed while it wrote ${path}. The write is finished now, and the torn text is in ${setAside}.`
    yield* Effect.ignore(append([notice("warning", told)]), { log: "Warn" })
  }
  // On a full disk the session still opens for reading. Its next prompt tries again, and reports the failure.
  yield* Effect.ignore(endLostTurn, { log: "Warn" })
  yield* (yield* Checkpoints).finishLostTurn
  if (state().options.mode === "bypassPermissions") yield* configure({ mode: "default" })
})
