/** One prompt from start to end. However it ends, the log is left with no call open. */
import { Cause, Effect, Exit } from "effect"
import { notice, type SessionEvent, type StopReason } from "../domain/events.ts"
import { type Prompt, titleOf } from "../domain/prompt.ts"
import { failOpenCalls } from "../domain/session-state.ts"
import { messageOf, oneLine } from "../domain/text.ts"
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
export const endLostTurn = (journal: Journal): Effect.Effect<void, StoreError> =>
  Effect.suspend(() => {
    const state = journal.state()
    if (state.turn === undefined) return journal.record(failOpenCalls(state))
    const why = notice("warning", "The last turn was interrupted: the process that ran it stopped before it finished.")
    return journal.record([...failOpenCalls(state), why, { _tag: "TurnEnded", stop: "cancelled" }])
  })

export const runTurn = (
  session: SessionParts,
  surroundings: Surroundings,
  prompt: Prompt,
  prompter: FrontEnd,
): Effect.Effect<StopReason, TurnError, AgentServices> => {
  const { journal } = session

  const begin = Effect.gen(function* () {
    yield* endLostTurn(journal)
    const title: ReadonlyArray<SessionEvent> = journal.state().title ? [] : [{ _tag: "Titled", title: titleOf(prompt) }]
    yield* journal.record([...title, { _tag: "Prompted", prompt, from: prompter.id }])
    yield* journal.report("running")
  })

  const work = Effect.gen(function* () {
    const turn = Turn.of({
      ...(yield* surroundings.forTurn(prompter)),
      session,
      prompter,
      transcript: () => journal.state().transcript,
      record: journal.record,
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

  return Effect.acquireUseRelease(
    begin,
    () => work,
    (_, exit) => end(exit),
  )
}
