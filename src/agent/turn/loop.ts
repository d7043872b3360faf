/** The turn loop: ask the model, record its reply, run its calls, repeat. Cancelling is interrupting it. */
import { Effect } from "effect"
import { MAX_ANSWER_PARTS, MAX_CUT_REPLIES, MAX_TURN_REQUESTS } from "../../domain/limits.ts"
import type { UserBlock } from "../../domain/model/message.ts"
import type { StopReason } from "../../domain/session/events.ts"
import type { ModelError, ModelStop } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation, record, remind } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { makeContextUpdates } from "../context/context-updates.ts"
import { readPrompt } from "../context/mentions.ts"
import { makeStopHooks, promptHooks } from "../hooks/turn-hooks.ts"
import { Budget, OverBudget } from "../model/budget.ts"
import { compact, makeCompactIfFull } from "../model/compaction.ts"
import { nextReply, type Step } from "../model/next-reply.ts"
import { runCalls } from "./calls.ts"
import { makeLoopGuard } from "./loop-guard.ts"

/** A reply that was cut short or unusable. Only so many in a row are put up with. */
const isSetback = (stop: ModelStop): boolean =>
  stop === "max_tokens" || stop === "context_full" || stop === "bad_tool_input"

/** What the model is told after a reply that has no call and is not finished. */
const goOn = ({ stop, cutAnswer }: Step): string => {
  if (cutAnswer) return "The output limit cut your reply. Go on from its very last character, and repeat nothing."
  return stop === "max_tokens" ? "The output limit cut your reply before it said anything. Think less." : "Go on."
}

const tellSteering = Effect.gen(function* () {
  const messages = yield* (yield* Conversation).steering
  const blocks = messages.length > 0 ? yield* promptHooks(messages, yield* readPrompt(messages)) : undefined
  if (blocks) yield* record({ _tag: "Told", blocks, request: true })
})

const stoppingAtBudget = <R>(
  loop: Effect.Effect<StopReason, ModelError | StoreError, R>,
): Effect.Effect<StopReason, ModelError | StoreError, R> =>
  Effect.catch(loop, (error) =>
    error instanceof OverBudget ? Effect.succeed("max_turn_requests") : Effect.fail(error),
  )

export const runLoop = Effect.fnUntraced(function* (
  request: ReadonlyArray<UserBlock>,
): Effect.fn.Return<StopReason, ModelError | StoreError, AgentServices | TurnServices> {
  const { tellChanges } = yield* makeContextUpdates
  yield* tellChanges
  yield* record({ _tag: "Told", blocks: request, request: true })

  const budget = yield* Budget
  const journal = yield* Journal
  const compactIfFull = makeCompactIfFull(tellChanges)
  const isStuck = makeLoopGuard()
  const isSentBack = makeStopHooks()
  let setbacks = 0
  let step: Step | undefined
  while ((journal.state().turn?.requests ?? 0) < MAX_TURN_REQUESTS) {
    yield* budget.check
    yield* compactIfFull
    step = yield* nextReply(Effect.andThen(tellChanges, tellSteering), step?.cutAnswer)
    const { stop, calls, cutAnswer } = step
    const ended = yield* runCalls(step)

    if (stop === "refusal") return stop
    setbacks = isSetback(stop) ? setbacks + 1 : 0
    if (setbacks >= (cutAnswer ? MAX_ANSWER_PARTS : MAX_CUT_REPLIES))
      return stop === "bad_tool_input" ? "max_turn_requests" : "max_tokens"
    if (ended.some(({ endsTurn }) => endsTurn)) return "end_turn"
    if (calls.length > 0) {
      if (yield* isStuck(ended)) return "max_turn_requests"
    } else if (stop !== "end_turn" && stop !== "tool_use") yield* remind(goOn(step))
    else if (!(yield* isSentBack)) return "end_turn"
    if (stop === "context_full") yield* compact({ overflowed: true }, tellChanges)
  }
  return "max_turn_requests"
}, stoppingAtBudget)
