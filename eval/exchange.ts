/** What one request and its reply say about tokens and tool calls, in the Messages, Chat Completions or Responses API. */
import { Option, Predicate, Schema } from "effect"

export interface Tokens {
  /** Cached or not. */
  readonly input: number
  readonly output: number
}

export const isModelRequest = (path: string): boolean => /\/(messages|chat\/completions|responses)(\?|$)/.test(path)

const Count = Schema.optional(Schema.NullOr(Schema.Finite))
const WithUsage = Schema.Struct({
  usage: Schema.Struct({
    input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation_input_tokens: Count,
    output_tokens: Count,
    prompt_tokens: Count,
    completion_tokens: Count,
  }),
})
const usageIn = Schema.decodeUnknownOption(WithUsage)

/** Every object in a JSON value, at any depth. */
const objectsIn = (value: unknown): ReadonlyArray<Readonly<Record<string, unknown>>> => {
  if (Array.isArray(value)) return value.flatMap(objectsIn)
  return Predicate.isObject(value) ? [value, ...Object.values(value).flatMap(objectsIn)] : []
}

/** A stream reports each count more than once, and the last is the one that holds. Undefined if it reports none. */
export const tokensIn = (events: ReadonlyArray<unknown>): Tokens | undefined => {
  const reports = objectsIn(events).flatMap((part) => Option.toArray(usageIn(part)))
  if (reports.length === 0) return undefined
  const last = (key: keyof (typeof reports)[number]["usage"]): number =>
    reports.findLast(({ usage }) => usage[key])?.usage[key] ?? 0
  return {
    // Only the Messages API counts cached tokens apart from the rest.
    input:
      last("prompt_tokens") ||
      last("input_tokens") + last("cache_read_input_tokens") + last("cache_creation_input_tokens"),
    output: last("completion_tokens") || last("output_tokens"),
  }
}

export const hasToolCall = (event: unknown): boolean =>
  objectsIn(event).some(
    ({ type, tool_calls }) =>
      type === "tool_use" || type === "function_call" || (Array.isArray(tool_calls) && tool_calls.length > 0),
  )

/** The ids of the calls that a Messages request reports as failed. The other APIs have no such mark. */
export const failedCallsIn = (request: unknown): ReadonlyArray<unknown> =>
  objectsIn(request).flatMap((block) => (block.type === "tool_result" && block.is_error ? [block.tool_use_id] : []))

/** Cache markers move from request to request, and plain content is short for one text block. */
const canonical = (key: string, value: unknown): unknown => {
  if (key === "cache_control") return undefined
  return key === "content" && Predicate.isString(value) ? [{ type: "text", text: value }] : value
}

/** A request as text, in the order in which a model reads it. */
export const promptOf = (request: unknown): string => {
  if (!Predicate.isObject(request)) return ""
  const { model, tools, system, instructions, messages, input } = request
  return JSON.stringify([model, tools, system, instructions, messages, input], canonical)
}

const sharedStart = (a: string, b: string): number => {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}

/** The share of `prompt` that repeats the start of an earlier one, which is the most that a cache could serve. */
export const repeatedShare = (prompt: string, earlier: ReadonlyArray<string>): number =>
  Math.max(0, ...earlier.map((other) => sharedStart(prompt, other))) / Math.max(prompt.length, 1)
