/** Assembles the Messages API's events, or its one JSON body, into a reply. Compatible servers leave much out. */
import type {
  ContentBlock,
  Message,
  MessageDeltaUsage,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages"
import { Predicate, Result } from "effect"
import { contextUsed, NO_USAGE, type ReplyBlock, type Usage } from "../../domain/model/message.ts"
import type { ModelEvent, ModelStop } from "../../services/model-client.ts"

const STOPS = new Map<string, ModelStop>([
  ["end_turn", "end_turn"],
  ["stop_sequence", "end_turn"],
  // Some gateways pass on the Chat Completions word.
  ["stop", "end_turn"],
  ["tool_use", "tool_use"],
  ["max_tokens", "max_tokens"],
  ["pause_turn", "pause_turn"],
  ["refusal", "refusal"],
  ["model_context_window_exceeded", "context_full"],
  ["schema_enforcement_failed", "bad_tool_input"],
])

interface Draft {
  readonly start: ContentBlock
  /** Text, thinking or a call's JSON, whichever the block has. */
  body: string
  signature: string
  /** The first half of a surrogate pair, held back until the delta that has the second. */
  half: string
}

const counted = (reported: unknown, known: number): number =>
  Predicate.isNumber(reported) && reported > 0 && Number.isFinite(reported) ? reported : known

const named = (given: unknown, otherwise: string): string => (Predicate.isString(given) && given) || otherwise

const toBlock = ({ start, body, signature }: Draft, garbled: Array<string>): ReplyBlock | undefined => {
  switch (start.type) {
    case "text":
      return { type: "text", text: body }
    case "thinking":
      return signature === "" ? undefined : { type: "thinking", thinking: body, signature }
    case "redacted_thinking":
      return Predicate.isString(start.data) ? { type: "redacted_thinking", data: start.data } : undefined
    case "tool_use": {
      const input =
        body.trim() === "" ? (start.input ?? {}) : Result.getOrUndefined(Result.try((): unknown => JSON.parse(body)))
      const id = named(start.id, "missing id")
      if (!Predicate.isObject(input)) garbled.push(id)
      return { type: "tool_use", id, name: named(start.name, "unnamed"), input: Predicate.isObject(input) ? input : {} }
    }
    default:
      return undefined
  }
}

export interface Assembler {
  /** The events that this one gives rise to. */
  readonly take: (event: RawMessageStreamEvent) => ReadonlyArray<ModelEvent>
  readonly takeWhole: (message: Message) => ReadonlyArray<ModelEvent>
}

export const assembler = (): Assembler => {
  const drafts = new Map<number, Draft>()
  let usage: Usage = NO_USAGE
  let stopReason = "end_turn"

  const meter = (
    reported: Partial<MessageDeltaUsage> | undefined,
    reason: string | null | undefined,
  ): ReadonlyArray<ModelEvent> => {
    usage = {
      input: counted(reported?.input_tokens, usage.input),
      output: counted(reported?.output_tokens, usage.output),
      cacheRead: counted(reported?.cache_read_input_tokens, usage.cacheRead),
      cacheWrite: counted(reported?.cache_creation_input_tokens, usage.cacheWrite),
    }
    stopReason = reason || stopReason
    return contextUsed(usage) + usage.output > 0 ? [{ _tag: "Text", text: "", usage }] : []
  }

  const grow = (draft: Draft | undefined, delta: string | undefined): ReadonlyArray<ModelEvent> => {
    if (!draft || !delta) return []
    draft.body += delta
    const joined = draft.half + delta
    const text = joined.replace(/[\ud800-\udbff]$/, "")
    draft.half = joined.slice(text.length)
    if (draft.start.type === "text") return [{ _tag: "Text", text }]
    return draft.start.type === "thinking" ? [{ _tag: "Thought", text }] : []
  }

  const open = (start: ContentBlock, index: number): ReadonlyArray<ModelEvent> => {
    const draft = { start, body: "", half: "", signature: (start.type === "thinking" && start.signature) || "" }
    drafts.set(index, draft)
    if (start.type === "text") return grow(draft, start.text)
    return start.type === "thinking" ? grow(draft, start.thinking) : []
  }

  const done = (): ModelEvent => {
    const garbled: Array<string> = []
    const blocks = [...drafts.values()].flatMap((draft) => toBlock(draft, garbled) ?? [])
    const known = STOPS.get(stopReason)
    const ending = known ? { stop: known } : { stop: "end_turn" as const, otherStop: stopReason }
    return { _tag: "Done", reply: { blocks, ...ending, usage, garbled } }
  }

  return {
    takeWhole: (message) => [...meter(message.usage, message.stop_reason), ...message.content.flatMap(open), done()],
    take: (event) => {
      switch (event.type) {
        case "message_start":
          return meter(event.message.usage, undefined)
        case "message_delta":
          return meter(event.usage, event.delta.stop_reason)
        case "content_block_start":
          return open(event.content_block, event.index)
        case "content_block_delta": {
          const draft = drafts.get(event.index)
          const { delta } = event
          if (delta.type === "text_delta") return grow(draft, delta.text)
          if (delta.type === "thinking_delta") return grow(draft, delta.thinking)
          if (delta.type === "input_json_delta") return grow(draft, delta.partial_json)
          if (delta.type === "signature_delta" && draft) draft.signature += delta.signature
          return []
        }
        case "message_stop":
          return [done()]
        default:
          return []
      }
    },
  }
}
