/** The turn loop: ask the model, record its reply, run its calls, repeat. Cancelling is interrupting it. */
import { Effect } from "effect"
import { MAX_CUT_REPLIES, MAX_TURN_REQUESTS } from "../../domain/limits.ts"
import { reminder, type UserBlock } from "../../domain/model/message.ts"
import type { StopReason } from "../../domain/session/events.ts"
import type { ModelError, ModelStop } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { makeContextUpdates, settlePrefix } from "../context/context-updates.ts"
import { readPrompt } from "../context/mentions.ts"
import { compact } from "../model/compaction.ts"
import { nextReply } from "../model/next-reply.ts"
import { runCalls } from "./call.ts"

/** A reply that was cut short or unusable. Only so many in a row are put up with. */
const isSetback = (stop: ModelStop): boolean =>
  stop === "max_tokens" || stop === "context_full" || stop === "bad_tool_input"

const tellSteering = Effect.gen(function* () {
  const messages = yield* (yield* Conversation).steering
  if (messages.length > 0) yield* record({ _tag: "Told", blocks: yield* readPrompt(messages), request: true })
})

export const runLoop = Effect.fnUntraced(function* (
  request: ReadonlyArray<UserBlock>,
): Effect.fn.Return<StopReason, ModelError | StoreError, AgentServices | TurnServices> {
  yield* settlePrefix
  const { tellChanges } = yield* makeContextUpdates
  yield* tellChanges
  yield* record({ _tag: "Told", blocks: request, request: true })

  const journal = yield* Journal
  let setbacks = 0
  while ((journal.state().turn?.requests ?? 0) < MAX_TURN_REQUESTS) {
    const step = yield* nextReply(Effect.andThen(tellChanges, tellSteering))
    const { stop, calls } = step
    yield* runCalls(step)

    if (stop === "refusal") return stop
    setbacks = isSetback(stop) ? setbacks + 1 : 0
    if (setbacks === MAX_CUT_REPLIES) return stop === "bad_tool_input" ? "max_turn_requests" : "max_tokens"
    if (stop === "context_full") yield* compact({ overflowed: true })
    else if (calls.length > 0) continue
    else if (stop === "max_tokens") return stop
    else if (stop === "end_turn" || stop === "tool_use") return "end_turn"
    else yield* record({ _tag: "Told", blocks: [reminder("Go on.")], request: false })
  }
  return "max_turn_requests"
})
