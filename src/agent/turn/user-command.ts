/**
 * A command that the user typed to run as their own: no rule, hook, question or sandbox applies, and the model is not
 * asked. It is a turn all the same, so it has a card, can be cancelled and undone, and the model reads of it later.
 */
import { Effect } from "effect"
import { BASH_MAX_TIMEOUT_MS } from "../../domain/limits.ts"
import { textBlock, type UserBlock } from "../../domain/model/message.ts"
import type { EventOf } from "../../domain/session/events.ts"
import { withStatus } from "../../domain/text.ts"
import { Redactor } from "../../services/redactor.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { Journal } from "../../services/session/journal.ts"
import { type AgentServices, type Outcome, ToolRunner } from "../../services/tool-runner.ts"
import { record } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { quotable } from "../context/fact.ts"
import { contextWindow } from "../model/context-size.ts"
import { fitResult, resultChars } from "./long-results.ts"
import { ownCall } from "./own-call.ts"
import { currentPlace } from "./place.ts"

const run = Effect.fnUntraced(function* (started: EventOf<"CallStarted">, maxChars: number) {
  const place = yield* currentPlace
  const runner = yield* ToolRunner
  const input = { command: started.title, timeout_ms: BASH_MAX_TIMEOUT_MS }
  yield* (yield* Checkpoints).beforeChange
  yield* (yield* Journal).sync
  return yield* Effect.scoped(runner.run({ ...place, started, maxChars, needs: [], name: started.name, input }))
})

/** Output is the command's own, and must not be able to pass for the user's words. */
const tellOutput = (output: string): EventOf<"Told"> => {
  const quoted = quotable(output.trimEnd()).replace(/<(?=\/?shell-output)/gi, "&lt;")
  return { _tag: "Told", blocks: [textBlock(`<shell-output>\n${quoted}\n</shell-output>`)], request: false }
}

/** `earlier` is what the user sent to a turn that ended before the model had read it. */
export const runUserCommand = Effect.fnUntraced(function* (
  command: string,
  earlier: ReadonlyArray<UserBlock>,
): Effect.fn.Return<void, StoreError, AgentServices | TurnServices> {
  const journal = yield* Journal
  const { redact } = yield* Redactor
  const maxChars = resultChars(yield* contextWindow)
  const started = yield* ownCall({ name: "bash", title: command, kind: "execute", input: { command }, byUser: true })
  const { id } = started
  const words = textBlock(`I ran this myself:\n<shell-command>\n${command}\n</shell-command>`)
  const tellStopped = Effect.suspend(() => {
    const output = journal.state().openCalls.find((call) => call.id === id)?.output ?? ""
    const ended = { _tag: "CallEnded", id, failed: true, text: output } as const
    return Effect.ignore(record(ended, tellOutput(withStatus(output, "It was stopped before its end."))))
  })

  yield* record({ _tag: "Told", blocks: [...earlier, words], request: true }, started, { _tag: "CallRunning", id })
  const {
    text,
    failed = false,
    exit,
  }: Outcome = yield* run(started, maxChars).pipe(
    Effect.catch(({ message }) => Effect.succeed({ failed: true, text: message })),
    Effect.onInterrupt(() => tellStopped),
  )
  const output = yield* fitResult(redact(text), maxChars)
  yield* record({ _tag: "CallEnded", id, failed, exit, text: output }, tellOutput(output))
})
