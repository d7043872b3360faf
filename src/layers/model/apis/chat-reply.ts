/** Reads the chunks of Chat Completions, or its one JSON body, in each of the ways that servers send them. */
import { Option, Predicate, Schema } from "effect"
import { parseJson } from "../../../domain/json.ts"
import type { Native, ReplyBlock } from "../../../domain/model/message.ts"
import { lenient, maybe } from "../../../domain/optional-fields.ts"
import type { ModelStop } from "../../../services/model-client.ts"
import { count, text, word } from "../fields.ts"
import { type Progress, type ReplyReader, ReportedFailure } from "./adapter.ts"
import { type CallDraft, type Deltas, type Ending } from "./deltas.ts"
import { meterCounts } from "./openai-shapes.ts"

export const REASONING_FIELDS = ["reasoning_content", "reasoning"] as const

const STOPS = new Map<string, ModelStop>([
  ["stop", "end_turn"],
  ["eos", "end_turn"],
  ["tool_calls", "tool_use"],
  ["function_call", "tool_use"],
  ["length", "max_tokens"],
  ["model_length", "context_full"],
  ["content_filter", "refusal"],
])
const FAILED = /^(error|insufficient_system_resource|network_error)$/

const Fields = Schema.Record(Schema.String, Schema.Unknown)

const CallDelta = Schema.Struct({
  index: count,
  id: word,
  function: maybe(Schema.Struct({ name: word, arguments: maybe(Schema.Union([Schema.String, Fields])) })),
  extra_content: lenient(Fields),
})
/** Mistral sends its thinking as a part of the content. */
const Part = Schema.Struct({ text, thinking: lenient(Schema.Array(Schema.Struct({ text }))) })
const Delta = Schema.Struct({
  content: maybe(Schema.Union([Schema.String, Schema.Array(Part)])),
  refusal: word,
  reasoning_content: word,
  reasoning: word,
  reasoning_details: lenient(Schema.Array(Fields)),
  tool_calls: maybe(Schema.Array(CallDelta)),
  extra_content: lenient(Fields),
})
const Usage = Schema.Struct({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: lenient(Schema.Struct({ cached_tokens: count, cache_write_tokens: count })),
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
})
const Choice = Schema.Struct({
  delta: maybe(Delta),
  message: maybe(Delta),
  finish_reason: word,
  usage: lenient(Usage),
  error: Schema.optional(Schema.Unknown),
})
const decodeChunk = Schema.decodeUnknownSync(
  Schema.Struct({ choices: maybe(Schema.Array(Choice)), usage: lenient(Usage) }),
)

interface OpenCall {
  readonly index: number | undefined
  id: string
  name: string
  json: string
  extra: object | undefined
}

const isWholeJson = (json: string): boolean => json.trimEnd().endsWith("}") && Option.isSome(parseJson(json))

/** Servers leave out the index or the id, or give every call the same one. What they do give must agree. */
const isPartOf = (call: OpenCall, { index, id }: typeof CallDelta.Type): boolean =>
  (index === undefined || call.index === undefined || index === call.index) && (!id || !call.id || id === call.id)

/** OpenRouter's details come in fragments, and must go back as whole blocks. */
const addDetail = (details: Array<Record<string, unknown>>, fragment: typeof Fields.Type): void => {
  const last = details.at(-1)
  const field = fragment.type === "reasoning.summary" ? "summary" : "text"
  if (!last || last.type !== fragment.type || last.index !== fragment.index || "data" in fragment || last.signature)
    return void details.push({ ...fragment })
  const joined = [last[field], fragment[field]].filter(Predicate.isString).join("")
  Object.assign(last, Object.fromEntries(Object.entries(fragment).filter(([, value]) => value)), { [field]: joined })
}

export const chatReader = (deltas: Deltas, model: string): ReplyReader => {
  const calls: Array<OpenCall> = []
  const details: Array<Record<string, unknown>> = []
  const said = { Text: "", Thought: "" }
  let reasoningField: string | undefined
  let refusal = ""
  let extra: object | undefined
  let hasBegun = false
  let progress: Progress = "open"
  let ending: Ending = { reason: "stop", stop: "end_turn" }

  const say = (tag: "Text" | "Thought", delta: string | null | undefined): void => {
    if (!delta) return
    said[tag] += delta
    deltas.show(tag, delta)
  }

  const addCall = (delta: typeof CallDelta.Type): void => {
    const { name, arguments: given } = delta.function ?? {}
    const json = Predicate.isString(given) ? given : (given && JSON.stringify(given)) || ""
    // A fragment with no name starts nothing, even if the server has made up a new id for it.
    let call = calls.findLast((one) => isPartOf(one, name ? delta : { index: delta.index }))
    if (!name && delta.id) call = calls.findLast((one) => isPartOf(one, delta)) ?? call
    if (!call || (name && call.name && (name !== call.name || (json !== "" && isWholeJson(call.json))))) {
      call = { index: delta.index, id: "", name: "", json: "", extra: undefined }
      calls.push(call)
    }
    call.id ||= delta.id ?? ""
    if (name && !call.name) deltas.announceCall(call.id, (call.name = name))
    call.json += json
    call.extra = delta.extra_content ?? call.extra
  }

  const add = (delta: typeof Delta.Type): void => {
    const field = REASONING_FIELDS.find((name) => delta[name])
    reasoningField ??= field
    if (field) say("Thought", delta[field])
    for (const detail of delta.reasoning_details ?? []) {
      addDetail(details, detail)
      if (!reasoningField) say("Thought", [detail.text, detail.summary].find(Predicate.isString))
    }
    if (Predicate.isString(delta.content)) say("Text", delta.content)
    else
      for (const part of delta.content ?? []) {
        for (const thought of part.thinking ?? []) say("Thought", thought.text)
        say("Text", part.text)
      }
    for (const call of delta.tool_calls ?? []) addCall(call)
    refusal += delta.refusal ?? ""
    extra = delta.extra_content ?? extra
  }

  const meter = (usage: typeof Usage.Type): void => {
    const { prompt_tokens: prompt, prompt_tokens_details: cache, total_tokens: total = 0 } = usage
    meterCounts(deltas, {
      prompt,
      // Gemini counts its thinking only in the total.
      output: Math.max(usage.completion_tokens ?? 0, total - (prompt ?? total)),
      cacheRead: cache?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens,
      cacheWrite: cache?.cache_write_tokens,
    })
  }

  const take = (data: unknown): void => {
    if (data === "[DONE]" && hasBegun) progress = "over"
    if (!Predicate.isObject(data)) return
    if (data.error) throw new ReportedFailure(data)
    const { choices, usage } = decodeChunk(data)
    const choice = choices?.[0]
    const counts = usage ?? choice?.usage
    if (counts) meter(counts)
    if (!choice) return
    const { delta, message, finish_reason: reason, error } = choice
    if (error || FAILED.test(reason ?? "")) throw new ReportedFailure({ error: error ?? `it stopped for ${reason}` })
    // Some servers end a stream with the whole message once more.
    add(delta ?? (hasBegun ? undefined : message) ?? {})
    hasBegun = true
    if (!reason) return
    ending = { reason, stop: STOPS.get(reason) }
    progress = "stopped"
  }

  const nativeOf = (fields: Native["fields"]): Native => ({ api: "chat", model, fields })
  const signedBy = (extra_content: object | undefined): { readonly native?: Native } =>
    extra_content ? { native: nativeOf({ extra_content }) } : {}

  const parts = (): ReadonlyArray<CallDraft | ReplyBlock> => {
    // The field's name is enough, since its text is the block's.
    const fields = {
      ...(reasoningField && { [reasoningField]: "" }),
      ...(details[0] && { reasoning_details: details }),
    }
    const thinking = { type: "thinking", thinking: said.Thought, signature: "", native: nativeOf(fields) } as const
    return [
      ...(Object.keys(fields).length > 0 ? [thinking] : []),
      { type: "text", text: said.Text, ...signedBy(extra) },
      ...calls.map(({ id, name, json, extra: own }): CallDraft => ({
        type: "call",
        id,
        name,
        input: json,
        ...signedBy(own),
      })),
    ]
  }

  return {
    take,
    takeWhole: (body) => {
      if (!Predicate.isObject(body) || !Array.isArray(body.choices)) return false
      take(body)
      take("[DONE]")
      return true
    },
    progress: () => progress,
    reply: () =>
      deltas.finish(
        parts(),
        refusal || ending.stop === "refusal"
          ? {
              reason: ending.reason,
              stop: "refusal",
              explanation: refusal || "the provider's content filter stopped it.",
            }
          : ending,
      ),
  }
}
