/** Gets the model's next reply into the log, mending the history when the API refuses it. */
import { Effect } from "effect"
import { MAX_REPAIRS } from "../../domain/limits.ts"
import { isBlank, type ReplyBlock, type ToolUse } from "../../domain/model/message.ts"
import { randomHex } from "../../domain/random.ts"
import { notice, type SessionEvent } from "../../domain/session/events.ts"
import { extendTranscript, messagesOf } from "../../domain/session/transcript.ts"
import type { ModelError, ModelStop, Reply } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { compact, compactIfFull } from "./compaction.ts"
import { callModel, type Content } from "./model-call.ts"
import { describeRepair, repairForSize, repairsFor } from "./repairs.ts"

export interface PendingCall extends ToolUse {
  /** Why the call must fail without running. */
  readonly void?: string
}

export interface Step {
  readonly stop: ModelStop
  readonly calls: ReadonlyArray<PendingCall>
}

const CUT_OFF =
  "Not run: your reply hit the output limit inside this call. Split the work into smaller calls, such as a short write followed by edits."

const IMAGES_LEFT_OUT = "The images no longer fit in one request, so the model is not sent the oldest of them."

const whyVoid = ({ stop, garbled, blocks }: Reply, block: ReplyBlock): string | undefined => {
  if (stop === "refusal") return "Not run: the reply was refused."
  if (stop === "bad_tool_input") return "Not run: the input did not fit the tool's schema. Try again."
  if ((stop === "max_tokens" || stop === "context_full") && block === blocks.at(-1)) return CUT_OFF
  return block.type === "tool_use" && garbled.includes(block.id)
    ? "Not run: the input was not a JSON object."
    : undefined
}

const accept = Effect.fnUntraced(function* (reply: Reply) {
  const journal = yield* Journal
  const blocks: Array<ReplyBlock> = []
  const calls: Array<PendingCall> = []
  for (const block of reply.blocks) {
    if (block.type !== "tool_use") {
      if (!isBlank(block)) blocks.push(block)
      continue
    }
    // Some compatible servers number each reply's calls afresh, and ids must be unique in a conversation.
    const isUsable = /^[\w-]+$/.test(block.id) && (yield* journal.reserveCallId(block.id))
    const call = isUsable ? block : { ...block, id: `call_${yield* randomHex(24)}` }
    blocks.push(call)
    calls.push({ ...call, void: whyVoid(reply, block) })
  }
  return { blocks, calls }
})

/** `prepare` runs before each attempt, since a compaction takes with it what the model had been told. */
export const nextReply = Effect.fnUntraced(function* (
  prepare: Effect.Effect<void, StoreError, AgentServices | TurnServices>,
): Effect.fn.Return<Step, ModelError | StoreError, AgentServices | TurnServices> {
  const conversation = yield* Conversation
  const journal = yield* Journal
  const tried = new Set<string>()
  /** Counts a remedy as tried, and says whether it had not been. */
  const tryOnce = (remedy: string): boolean => {
    if (tried.has(remedy)) return false
    tried.add(remedy)
    return true
  }

  // Repairs reach the log only once the API has taken them, so a refusal with another cause costs no history.
  const trial: Array<SessionEvent> = []
  const keepRepairs = Effect.suspend(() => conversation.record(trial.splice(0)))
  const content = (): Content => {
    const transcript = trial.reduce(extendTranscript, conversation.transcript())
    const { system = "", tools = [] } = transcript.prefix ?? {}
    return { system, tools, messages: messagesOf(transcript) }
  }

  const mend = (error: ModelError): Effect.Effect<void, ModelError | StoreError, AgentServices | TurnServices> => {
    if (error.reason !== "invalid" && error.reason !== "overflow") return Effect.fail(error)
    const repair = repairsFor(error.refused ?? {}, content()).find(
      (one) => tried.size < MAX_REPAIRS && tryOnce(JSON.stringify(one)),
    )
    if (repair) {
      trial.push({ _tag: "Repaired", ...repair })
      return record(notice("warning", `${error.message} Trying again without ${describeRepair(repair)}.`))
    }
    if (error.reason === "overflow" && tryOnce("compact"))
      return Effect.andThen(keepRepairs, compact({ overflowed: true, window: error.window }))
    return Effect.fail(error)
  }

  yield* compactIfFull
  while (true) {
    yield* prepare
    const wanted = content()
    const lighter = repairForSize(wanted.messages)
    if (lighter) yield* record({ _tag: "Repaired", ...lighter }, notice("info", IMAGES_LEFT_OUT))
    const request = yield* journal.withContents(lighter ? content() : wanted, { keep: true })
    const answer = yield* Effect.catchTag(
      callModel(request, { shown: true, onAccepted: keepRepairs }),
      "ModelError",
      mend,
    )
    if (!answer) continue
    const { blocks, calls } = yield* accept(answer.reply)
    yield* record({ _tag: "Replied", blocks, ...answer.origin }, answer.metered)
    return { stop: answer.reply.stop, calls }
  }
})
