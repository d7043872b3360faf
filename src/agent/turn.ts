/** One prompt from start to end. However it ends, the log is left with no call open. */
import { Cause, Effect, Exit, Predicate, Schema } from "effect"
import { notice, SessionEvent, type StopReason } from "../domain/events.ts"
import { toJson } from "../domain/json.ts"
import { type Prompt, titleOf } from "../domain/prompt.ts"
import { failOpenCalls } from "../domain/session-state.ts"
import { messageOf, oneLine } from "../domain/text.ts"
import { Credentials } from "../services/credentials.ts"
import type { FrontEnd } from "../services/front-end.ts"
import type { StoreError } from "../services/session-store.ts"
import type { TurnError } from "../services/sessions.ts"
import type { AgentServices } from "../services/tool-runner.ts"
import { type Journal, type SessionParts, Turn } from "../services/turn.ts"
import { converse } from "./loop.ts"
import { readPrompt } from "./mentions.ts"
import type { Surroundings } from "./surroundings.ts"

export const stopOf = <E>(exit: Exit.Exit<StopReason, E>): StopReason | undefined =>
  Exit.isSuccess(exit) ? exit.value : Cause.hasInterruptsOnly(exit.cause) ? "cancelled" : undefined

/** Ends a turn that the log shows as running but that nothing runs: its process died, or its disk was full. */
const recordLostTurn = (journal: Journal): Effect.Effect<void, StoreError> =>
  Effect.suspend(() => {
    const state = journal.state()
    if (state.turn === undefined) return journal.record(failOpenCalls(state))
    const why = notice("warning", "The last turn was interrupted: its process stopped, or could not save it.")
    return journal.record([...failOpenCalls(state), why, { _tag: "TurnEnded", stop: "cancelled" }])
  })

/** On a full disk the session still opens for reading. Its next prompt tries again, and reports the failure. */
export const endLostTurn = (journal: Journal): Effect.Effect<void> =>
  Effect.ignore(recordLostTurn(journal), { log: "Warn" })

/** A key can turn up in a prompt, a mentioned file, a diff or the instructions. */
const recordRedacted = (journal: Journal, redact: (text: string) => string): Journal["record"] => {
  const clean = (event: SessionEvent): SessionEvent => {
    const json = JSON.stringify(toJson(event))
    if (redact(json) === json) return event
    return Schema.decodeUnknownSync(SessionEvent)(
      JSON.parse(json, (_, value: unknown) => (Predicate.isString(value) ? redact(value) : value)),
    )
  }
  return (events) => journal.record(events.map(clean))
}

export const runTurn = (
  session: SessionParts,
  surroundings: Surroundings,
  prompt: Prompt,
  prompter: FrontEnd,
): Effect.Effect<StopReason, TurnError, AgentServices> => {
  const { journal } = session

  const begin = Effect.gen(function* () {
    const { redact } = yield* Credentials
    const record = recordRedacted(journal, redact)
    yield* recordLostTurn(journal)
    // A title is cut short, and half a key would no longer be recognised.
    const words = prompt.map((block) => (block.type === "text" ? { ...block, text: redact(block.text) } : block))
    const title: ReadonlyArray<SessionEvent> = journal.state().title ? [] : [{ _tag: "Titled", title: titleOf(words) }]
    yield* record([...title, { _tag: "Prompted", prompt, from: prompter.id }])
    yield* journal.report("running")
    return record
  })

  const work = Effect.fnUntraced(function* (record: Journal["record"]) {
    const turn = Turn.of({
      ...(yield* surroundings.forTurn(prompter)),
      session,
      prompter,
      transcript: () => journal.state().transcript,
      record,
      trail: { folders: new Set(), firstCommandMs: undefined },
    })
    return yield* readPrompt(prompt).pipe(Effect.flatMap(converse), Effect.provideService(Turn, turn))
  })

  const end = (exit: Exit.Exit<StopReason, TurnError>): Effect.Effect<void, StoreError> => {
    const error =
      Exit.isFailure(exit) && stopOf(exit) === undefined
        ? oneLine(messageOf(Cause.squash(exit.cause)), 1000)
        : undefined
    return journal
      .record([...failOpenCalls(journal.state()), { _tag: "TurnEnded", stop: stopOf(exit), error }])
      .pipe(Effect.andThen(journal.sync), Effect.ensuring(journal.report("idle")))
  }

  return Effect.acquireUseRelease(begin, work, (_, exit) => end(exit))
}
