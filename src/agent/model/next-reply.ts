/** Gets the model's next reply into the log, mending the history when the API refuses it. */
import { Effect } from "effect"
import { MAX_REPAIRS } from "../../domain/limits.ts"
import { isBlank, type ReplyBlock, type ToolUse } from "../../domain/model/message.ts"
import { notice, type SessionEvent } from "../../domain/session/events.ts"
import { extendTranscript } from "../../domain/transcript/projection.ts"
import { messagesOf } from "../../domain/transcript/transcript.ts"
import { ModelClient, type ModelError, type ModelStop, type Reply } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import type { ToolError } from "../../services/tool-error.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { makeOverflowRemedy } from "./compaction.ts"
import { callModel, type Content, type ContentFor, type ModelAnswer } from "./model-call.ts"
import { describeRepair, type Remedy, remediesFor, repairForSize } from "./repairs.ts"

export interface PendingCall extends ToolUse {
  /** Why the call must fail without running. */
  readonly void?: Pick<ToolError, "message" | "shown">
}

export interface Step {
  readonly stop: ModelStop
  readonly calls: ReadonlyArray<PendingCall>
  /** That of the model that made them, in tokens. */
  readonly window: number
  /** The id of its message, if it is words that the output limit cut. */
  readonly cutAnswer: string | undefined
}

const CUT_OFF = {
  message:
    "Not run: your reply hit the output limit inside this call. Split the work into smaller calls, such as a short write followed by edits.",
  shown: "Not run: the reply reached the model's output limit inside this call.",
}

const BAD_INPUT = {
  message: "Not run: the input did not fit the tool's schema. Try again.",
  shown: "Not run: the input did not fit the tool's schema.",
}

const IMAGES_LEFT_OUT = "The images no longer fit in one request, so the model is not sent the oldest of them."

const whyVoid = ({ stop, garbled, blocks }: Reply, block: ReplyBlock): PendingCall["void"] => {
  if (stop === "refusal") return { message: "Not run: the reply was refused." }
  if (stop === "bad_tool_input") return BAD_INPUT
  if ((stop === "max_tokens" || stop === "context_full") && block === blocks.at(-1)) return CUT_OFF
  return block.type === "tool_use" && garbled.includes(block.id)
    ? { message: "Not run: the input was not a JSON object." }
    : undefined
}

const accept = Effect.fnUntraced(function* ({ reply, arriving, origin, metered }: ModelAnswer) {
  const blocks: Array<ReplyBlock> = []
  const calls: Array<PendingCall> = []
  for (const block of reply.blocks) {
    if (block.type !== "tool_use") {
      if (!isBlank(block)) blocks.push(block)
      continue
    }
    const call = { ...block, id: yield* arriving.idFor(block) }
    blocks.push(call)
    calls.push({ ...call, void: whyVoid(reply, block) })
  }
  yield* arriving.endRest
  yield* record(
    { _tag: "Replied", blocks, ...origin },
    metered,
    ...(reply.notice ? [notice("warning", reply.notice)] : []),
  )
  const isCutAnswer = reply.stop === "max_tokens" && calls.length === 0 && blocks.at(-1)?.type === "text"
  return {
    stop: reply.stop,
    calls,
    window: metered.window ?? Infinity,
    cutAnswer: isCutAnswer ? origin.messageId : undefined,
  }
})

/** `prepare` runs before each attempt, since a compaction takes with it what the model had been told. */
export const nextReply = Effect.fnUntraced(function* (
  prepare: Effect.Effect<void, StoreError, AgentServices | TurnServices>,
  continues: string | undefined,
): Effect.fn.Return<Step, ModelError | StoreError, AgentServices | TurnServices> {
  const conversation = yield* Conversation
  const journal = yield* Journal
  const tried = new Set<string>()
  /** A tool that was taken out cannot be refused again, so any number of them may go. */
  const tryOnce = (remedy: Remedy): boolean => {
    const key = JSON.stringify(remedy)
    return remedy[0].drop === "tool" || (tried.size < MAX_REPAIRS && !tried.has(key) && Boolean(tried.add(key)))
  }

  // Repairs reach the log only once the API has taken them, so a refusal with another cause costs no history.
  const trial: Array<SessionEvent> = []
  const keepRepairs = Effect.suspend(() => conversation.record(trial.splice(0)))
  const makeRoom = makeOverflowRemedy(prepare, keepRepairs)
  const content = (isOwn?: (provider: string | undefined) => boolean): Content => {
    const transcript = trial.reduce(extendTranscript, conversation.transcript())
    const { system = "", tools = [] } = transcript.prefix ?? {}
    return { system, tools, messages: messagesOf(transcript, isOwn) }
  }
  // A reply that names no provider is from before there were several, and so from the one that takes a bare id.
  const original = yield* (yield* ModelClient).providerOf?.("") ?? Effect.undefined
  const contentFor: ContentFor = (reader) =>
    journal.withContents(
      content((provider) => (provider ?? original) === reader),
      { keep: true },
    )

  const mend = (error: ModelError): Effect.Effect<void, ModelError | StoreError, AgentServices | TurnServices> => {
    if (error.reason !== "invalid" && error.reason !== "overflow") return Effect.fail(error)
    const remedy = remediesFor(error.refused ?? {}, content()).find(tryOnce)
    if (remedy) {
      trial.push(...remedy.map((repair): SessionEvent => ({ _tag: "Repaired", ...repair })))
      return record(notice("warning", `${error.message} Trying again without ${describeRepair(remedy[0])}.`))
    }
    return error.reason === "overflow" ? makeRoom(error) : Effect.fail(error)
  }

  while (true) {
    yield* prepare
    const lighter = repairForSize(content().messages)
    if (lighter) yield* record({ _tag: "Repaired", ...lighter }, notice("info", IMAGES_LEFT_OUT))
    const answer = yield* Effect.catchTag(
      callModel(contentFor, { shown: true, continues, onAccepted: keepRepairs }),
      "ModelError",
      mend,
    )
    if (answer) return yield* accept(answer)
  }
})
