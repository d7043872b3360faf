/** Reads the Messages API's events, or its one JSON body. Compatible servers leave much out. */
import { Predicate, Schema } from "effect"
import type { Native, ReplyBlock } from "../../../domain/model/message.ts"
import { lenient, maybe } from "../../../domain/optional-fields.ts"
import type { ModelStop } from "../../../services/model-client.ts"
import { count, text, word } from "../fields.ts"
import { type Progress, type ReplyReader, ReportedFailure } from "./adapter.ts"
import type { CallDraft, Deltas, Ending } from "./deltas.ts"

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

const Usage = lenient(
  Schema.Struct({
    input_tokens: count,
    output_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
  }),
)
const Stop = Schema.Struct({
  stop_reason: word,
  stop_details: lenient(Schema.Struct({ category: word, explanation: word })),
})
const Start = Schema.Struct({
  type: Schema.String,
  text,
  thinking: text,
  signature: text,
  data: word,
  id: word,
  name: word,
  input: Schema.optional(Schema.Unknown),
})
const Delta = Schema.Struct({ text, thinking: text, partial_json: text, signature: text })

const decodeOpening = Schema.decodeUnknownSync(Schema.Struct({ message: lenient(Schema.Struct({ usage: Usage })) }))
const decodeStart = Schema.decodeUnknownSync(Schema.Struct({ index: maybe(Schema.Finite), content_block: Start }))
const decodeDelta = Schema.decodeUnknownSync(Schema.Struct({ index: maybe(Schema.Finite), delta: Delta }))
const decodeClosing = Schema.decodeUnknownSync(Schema.Struct({ delta: lenient(Stop), usage: Usage }))
const decodeWhole = Schema.decodeUnknownSync(
  Schema.Struct({ ...Stop.fields, content: Schema.Array(Start), usage: Usage }),
)

/** Nearly every event is one of these, and is spared the schema. */
const isPlainText = (data: Record<string, unknown>): data is { index: number; delta: { text: string } } =>
  Predicate.isNumber(data.index) &&
  Predicate.isObject(data.delta) &&
  Predicate.isString(data.delta.text) &&
  data.delta.type === "text_delta" &&
  data.delta.signature === undefined &&
  data.delta.partial_json === undefined

interface Draft {
  readonly start: typeof Start.Type
  /** Text, thinking or a call's JSON, whichever the block has. */
  body: string
  signature: string
}

/** `native` goes on each block of thinking. */
export const messagesReader = (deltas: Deltas, native: Native | undefined): ReplyReader => {
  const drafts: Array<Draft> = []
  /** Some servers give several blocks one index. A delta is then the newest one's. */
  const open = new Map<unknown, Draft>()
  let progress: Progress = "open"
  let ending: Ending = { reason: "end_turn", stop: "end_turn" }

  const meter = (usage: typeof Usage.Type): void =>
    deltas.meter({
      input: usage?.input_tokens,
      output: usage?.output_tokens,
      cacheRead: usage?.cache_read_input_tokens,
      cacheWrite: usage?.cache_creation_input_tokens,
    })

  const stop = ({ stop_reason: reason, stop_details: details }: typeof Stop.Type): void => {
    if (!reason) return
    ending = { reason, stop: STOPS.get(reason), explanation: details?.explanation ?? details?.category }
    progress = "stopped"
  }

  const grow = (draft: Draft, delta: typeof Delta.Type): void => {
    const { type } = draft.start
    const added = (type === "tool_use" ? delta.partial_json : (delta.text ?? delta.thinking)) ?? ""
    draft.body += added
    draft.signature += delta.signature ?? ""
    if (type === "text" || type === "thinking") deltas.show(type === "text" ? "Text" : "Thought", added)
  }

  const begin = (start: typeof Start.Type): Draft => {
    const draft = { start, body: "", signature: "" }
    drafts.push(draft)
    if (start.type === "tool_use") deltas.announceCall(start.id ?? "", start.name ?? "")
    grow(draft, start)
    return draft
  }

  const toParts = ({ start, body, signature }: Draft): ReadonlyArray<CallDraft | ReplyBlock> => {
    const { type, id = "", name = "", input, data } = start
    const origin = native && { native }
    if (type === "text") return [{ type, text: body }]
    if (type === "thinking") return body || signature ? [{ type, thinking: body, signature, ...origin }] : []
    if (type === "redacted_thinking") return data === undefined ? [] : [{ type, data, ...origin }]
    return type === "tool_use" ? [{ type: "call", id, name, input: body.trim() === "" ? input : body }] : []
  }

  const take = (data: unknown): void => {
    if (!Predicate.isObject(data)) return
    if (data.type === "content_block_delta") {
      const { index, delta } = isPlainText(data) ? data : decodeDelta(data)
      const draft = open.get(index)
      if (draft) grow(draft, delta)
    } else if (data.type === "content_block_start") {
      const { index, content_block } = decodeStart(data)
      open.set(index, begin(content_block))
    } else if (data.type === "message_start") meter(decodeOpening(data).message?.usage)
    else if (data.type === "message_delta") {
      const { delta = {}, usage } = decodeClosing(data)
      meter(usage)
      stop(delta)
    } else if (data.type === "message_stop") progress = "over"
    else if (data.type === "error" || data.error) throw new ReportedFailure(data)
  }

  return {
    take,
    takeWhole: (body) => {
      if (!Predicate.isObject(body) || !Array.isArray(body.content)) return false
      const message = decodeWhole(body)
      meter(message.usage)
      stop(message)
      for (const block of message.content) begin(block)
      progress = "over"
      return true
    },
    progress: () => progress,
    reply: () => deltas.finish(drafts.flatMap(toParts), ending),
  }
}
