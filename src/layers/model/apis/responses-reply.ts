/** Reads the Responses API's events, or its one JSON body. Deltas are for showing: the reply is made of whole items. */
import { Predicate, Schema } from "effect"
import type { Native, ReplyBlock } from "../../../domain/model/message.ts"
import { lenient, maybe } from "../../../domain/optional-fields.ts"
import type { ModelStop } from "../../../services/model-client.ts"
import { count, word } from "../fields.ts"
import { type Progress, type ReplyReader, ReportedFailure } from "./adapter.ts"
import type { CallDraft, Deltas, Ending } from "./deltas.ts"
import { meterCounts } from "./openai-shapes.ts"

const STOPS = new Map<string, ModelStop>([
  ["completed", "end_turn"],
  ["max_output_tokens", "max_tokens"],
  ["content_filter", "refusal"],
])

/** The kind of item that each kind of delta adds to. */
const DELTAS = new Map([
  ["response.output_text.delta", "message"],
  ["response.reasoning_summary_text.delta", "reasoning"],
  ["response.reasoning_text.delta", "reasoning"],
  ["response.function_call_arguments.delta", "function_call"],
])

const Parts = lenient(Schema.Array(Schema.Struct({ text: word, refusal: word })))

/** Fields that we do not know are kept, since an item goes back whole. */
const Item = Schema.StructWithRest(
  Schema.Struct({
    type: Schema.String,
    id: word,
    call_id: word,
    name: word,
    arguments: Schema.optional(Schema.Unknown),
  }),
  [Schema.Record(Schema.String, Schema.Unknown)],
)
type Item = typeof Item.Type

const Response = Schema.Struct({
  status: word,
  output: maybe(Schema.Array(Item)),
  error: Schema.optional(Schema.Unknown),
  incomplete_details: lenient(Schema.Struct({ reason: word })),
  usage: lenient(
    Schema.Struct({
      input_tokens: count,
      output_tokens: count,
      input_tokens_details: lenient(Schema.Struct({ cached_tokens: count, cache_write_tokens: count })),
    }),
  ),
})

const decodeParts = Schema.decodeUnknownSync(Schema.Struct({ content: Parts, summary: Parts }))
const decodeItem = Schema.decodeUnknownSync(Schema.Struct({ output_index: count, item: Item }))
const decodeDelta = Schema.decodeUnknownSync(
  Schema.Struct({ output_index: count, item_id: word, delta: Schema.String }),
)
const decodeResponse = Schema.decodeUnknownSync(Response)

interface Draft {
  readonly index: number | undefined
  item: Item
  /** Its deltas so far. */
  body: string
  isDone: boolean
}

const textOf = (item: Item): string => {
  const { content = [], summary = [] } = decodeParts(item)
  const texts = (summary.length > 0 ? summary : content).map(({ text = "" }) => text)
  return texts.join(item.type === "reasoning" ? "\n\n" : "")
}

export const responsesReader = (deltas: Deltas, model: string): ReplyReader => {
  let drafts: Array<Draft> = []
  const shown = new Set<string>()
  let progress: Progress = "open"
  let ending: Ending = { reason: "completed", stop: "end_turn" }

  /** llama-server sends no index, and some gateways a new id with each event. */
  const find = (type: string, id: string | undefined, index: number | undefined): Draft | undefined => {
    const alike = drafts.filter(({ item }) => item.type === type)
    return (
      alike.findLast(({ item }) => id !== undefined && item.id === id) ??
      alike.find((draft) => index !== undefined && draft.index === index && !draft.isDone) ??
      alike.findLast(({ isDone }) => !isDone)
    )
  }

  const begin = (item: Item, index: number | undefined): Draft => {
    const draft = { index, item, body: "", isDone: false }
    drafts.push(draft)
    if (item.type === "function_call") deltas.announceCall(item.call_id ?? "", item.name ?? "")
    return draft
  }

  const show = (type: string, text: string): void => {
    if (text === "" || (type !== "message" && type !== "reasoning")) return
    shown.add(type)
    deltas.show(type === "message" ? "Text" : "Thought", text)
  }

  const end = ({ status = "completed", output, error, incomplete_details, usage }: typeof Response.Type): void => {
    const cache = usage?.input_tokens_details
    meterCounts(deltas, {
      prompt: usage?.input_tokens,
      output: usage?.output_tokens,
      cacheRead: cache?.cached_tokens,
      cacheWrite: cache?.cache_write_tokens,
    })
    if (error || status === "failed") throw new ReportedFailure({ error: error ?? "the response failed" })
    // Some gateways leave the items out here, having sent each already.
    if (output && output.length >= drafts.filter(({ isDone }) => isDone).length && output.length > 0) {
      const body = ({ type, id }: Item): string =>
        drafts.find(({ item }) => item.type === type && item.id === id)?.body ?? ""
      drafts = output.map((item, index) => ({ index, item, body: body(item), isDone: true }))
    }
    for (const { item } of drafts.filter((draft) => !shown.has(draft.item.type))) show(item.type, textOf(item))
    const refusal = drafts.flatMap(({ item }) => decodeParts(item).content ?? []).find((part) => part.refusal)?.refusal
    const reason = incomplete_details?.reason ?? status
    const stop = refusal ? "refusal" : STOPS.get(reason)
    ending = { reason, stop, explanation: refusal ?? "the provider's content filter stopped it." }
    progress = "over"
  }

  const take = (data: unknown): void => {
    if (!Predicate.isObject(data) || !Predicate.isString(data.type ?? "")) return
    const event = String(data.type)
    const type = DELTAS.get(event)
    if (type) {
      const { item_id: id, output_index: index, delta } = decodeDelta(data)
      const draft = find(type, id, index) ?? (type === "function_call" ? undefined : begin({ type, id }, index))
      if (draft) draft.body += delta
      show(type, delta)
    } else if (event === "response.reasoning_summary_part.added") {
      if (shown.has("reasoning")) show("reasoning", "\n\n")
    } else if (event === "response.output_item.added") {
      const { item, output_index: index } = decodeItem(data)
      // An event may come twice. Where items share an id, their indexes tell them apart.
      const isKnown = (draft: Draft): boolean =>
        draft.item.id === item.id && (!draft.isDone || (index !== undefined && draft.index === index))
      if (!item.id || !drafts.some(isKnown)) begin(item, index)
    } else if (event === "response.output_item.done") {
      const { item, output_index: index } = decodeItem(data)
      Object.assign(find(item.type, item.id, index) ?? begin(item, index), { item, isDone: true })
    } else if (/^response\.(completed|incomplete|failed|done)$/.test(event)) {
      const response = decodeResponse(data.response ?? {})
      end(event === "response.failed" ? { ...response, status: "failed" } : response)
    } else if (event === "error" || data.error) throw new ReportedFailure(data)
  }

  const parts = (): ReadonlyArray<CallDraft | ReplyBlock> => {
    const nativeOf = (fields: Native["fields"]): Native => ({ api: "responses", model, fields })
    const after = drafts.some(({ item }) => item.type === "reasoning") && { afterReasoning: true }
    return drafts.flatMap(({ item, body }): ReadonlyArray<CallDraft | ReplyBlock> => {
      // What the block holds itself is not kept twice.
      const { content: _, arguments: input, call_id: id = "", name = "", ...rest } = item
      const native = nativeOf({ ...rest, ...after })
      if (item.type === "function_call") return [{ type: "call", id, name, input: input || body, native }]
      if (item.type === "message") return [{ type: "text", text: textOf(item) || body, native }]
      if (item.type !== "reasoning") return []
      const thinking = textOf(item) || body
      // With nothing stored, a bare id names an item that the API cannot find.
      return item.encrypted_content || textOf(item)
        ? [{ type: "thinking", thinking, signature: "", native: nativeOf({ ...item, summary: item.summary ?? [] }) }]
        : []
    })
  }

  return {
    take,
    takeWhole: (body) => {
      if (!Predicate.isObject(body) || !Array.isArray(body.output)) return false
      end(decodeResponse(body))
      return true
    },
    progress: () => progress,
    reply: () => deltas.finish(parts(), ending),
  }
}
