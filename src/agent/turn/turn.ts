/** One prompt from start to end. However it ends, the log is left with no call open. */
import { Cause, Effect, Exit } from "effect"
import { type Prompt, titleOf } from "../../domain/prompt.ts"
import { notice, type SessionEvent, type StopReason } from "../../domain/session/events.ts"
import { failOpenCalls } from "../../domain/session/state.ts"
import { messageOf, oneLine } from "../../domain/text.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { Redactor } from "../../services/redactor.ts"
import type { StoreError } from "../../services/session-store.ts"
import type { TurnError } from "../../services/sessions.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { type Journal, type SessionParts, Turn } from "../../services/turn.ts"
import { interpret } from "../commands/index.ts"
import { readPrompt } from "../context/mentions.ts"
import { runLoop } from "./loop.ts"
import type { Inbox } from "./steering.ts"
import type { Surroundings } from "./turn-config.ts"

/** Undefined for a turn that failed. */
export const stopOf = <E>(exit: Exit.Exit<StopReason, E>): StopReason | undefined => {
  if (Exit.isSuccess(exit)) return exit.value
  return Cause.hasInterruptsOnly(exit.cause) ? "cancelled" : undefined
}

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

export const runTurn = (
  session: SessionParts,
  surroundings: Surroundings,
  inbox: Inbox,
  prompt: Prompt,
  prompter: FrontEnd,
): Effect.Effect<StopReason, TurnError, AgentServices> => {
  const { journal } = session

  const begin = Effect.gen(function* () {
    const { redact } = yield* Redactor
    yield* recordLostTurn(journal)
    // A title is cut short, and half a key would no longer be recognised.
    const words = prompt.map((block) => (block.type === "text" ? { ...block, text: redact(block.text) } : block))
    const title: ReadonlyArray<SessionEvent> = journal.state().title ? [] : [{ _tag: "Titled", title: titleOf(words) }]
    yield* journal.record([...title, { _tag: "Prompted", prompt, from: prompter.id }])
    yield* journal.report("running")
    return yield* inbox.open
  })

  const steer = Effect.gen(function* () {
    const messages = yield* inbox.take
    if (messages.length > 0)
      yield* journal.record([{ _tag: "Told", blocks: yield* readPrompt(messages), request: true }])
  })

  const answer = Effect.fnUntraced(function* (unread: Prompt) {
    const request = yield* interpret(prompt)
    const earlier = request && unread.length > 0 ? yield* readPrompt(unread) : []
    let stop = request ? yield* runLoop([...earlier, ...request]) : "end_turn"
    // A message that came during the last reply gets an answer of its own.
    while (stop === "end_turn") {
      const late = yield* inbox.takeOrClose
      if (late.length === 0) break
      stop = yield* runLoop(yield* readPrompt(late))
    }
    return stop
  })

  const work = Effect.fnUntraced(function* (unread: Prompt) {
    const turn = Turn.of({
      ...(yield* surroundings.forTurn(prompter)),
      session,
      prompter,
      nested: false,
      steer,
      transcript: () => journal.state().transcript,
      record: journal.record,
      trail: { folders: new Set(), firstCommandMs: undefined },
    })
    return yield* Effect.provideService(answer(unread), Turn, turn)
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

  const recordChanges = Effect.flatMap(session.camera.finish, (changes) =>
    journal.record(changes ? [{ _tag: "Changed", changes }] : []),
  )

  return Effect.acquireUseRelease(begin, work, (_, exit) =>
    inbox.close.pipe(
      Effect.andThen(Effect.ignore(recordChanges)),
      Effect.andThen(() => end(exit)),
    ),
  )
}
