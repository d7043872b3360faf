/** What a model accepts, and how to word a request for it. */
import { Schema } from "effect"
import type { Message } from "../../domain/model/message.ts"
import type { Effort } from "../../domain/session/options.ts"

export const DEFAULT_MODEL = "claude-opus-5-6"

export const ModelTraits = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  window: Schema.Int,
  maxTokens: Schema.Int,
  thinking: Schema.Literals(["adaptive", "budget", "none"]),
  efforts: Schema.Array(Schema.String),
  caches: Schema.Boolean,
})
export type ModelTraits = typeof ModelTraits.Type

const THINKING_BUDGET = 10_000
const CAUTIOUS_MAX_TOKENS = 8192

/** A guess, for a model that the Models API does not describe. `dropRefusedParameter` corrects it. */
export const assumedTraits = (id: string, name = id): ModelTraits => ({
  id,
  name,
  window: 200_000,
  maxTokens: 32_000,
  thinking: id.includes("claude") ? "adaptive" : "none",
  efforts: ["low", "medium", "high", "xhigh", "max"],
  caches: true,
})

/** The traits without whichever parameter the server complained of; undefined if it was none of them. */
export const dropRefusedParameter = (
  traits: ModelTraits,
  effort: Effort,
  complaint: string,
): ModelTraits | undefined => {
  if (traits.caches && complaint.includes("cache_control")) return { ...traits, caches: false }
  if (/messages[.[]\d|signature|thinking.? block/i.test(complaint)) return undefined
  if (traits.thinking !== "none" && /thinking|adaptive/i.test(complaint)) return { ...traits, thinking: "none" }
  if (traits.efforts.includes(effort) && /effort|output_config/i.test(complaint)) {
    return { ...traits, efforts: traits.efforts.filter((level) => level !== effort) }
  }
  if (!complaint.includes("max_tokens")) return undefined
  const named = (complaint.match(/\d+/g) ?? []).map(Number).filter((limit) => limit >= 1024 && limit < traits.maxTokens)
  const maxTokens = named.length > 0 ? Math.max(...named) : CAUTIOUS_MAX_TOKENS
  return maxTokens < traits.maxTokens ? { ...traits, maxTokens } : undefined
}

/** The traits with the smaller window that an overflow has stated; undefined if it states none. */
export const narrow = (traits: ModelTraits, window: number | undefined): ModelTraits | undefined => {
  if (window === undefined || window >= traits.window) return undefined
  // Some servers count the longest possible reply against the window.
  return { ...traits, window, maxTokens: Math.min(traits.maxTokens, Math.floor(window / 4)) }
}

const CACHED = { cache_control: { type: "ephemeral" } }

/**
 * Cache markers go on the system prompt and on the last two user messages: the newest writes the cache, and the
 * one before finds the last request's entry however many blocks lie between.
 */
export const requestBody = (
  traits: ModelTraits,
  request: {
    readonly effort: Effort
    readonly system: string
    readonly tools: ReadonlyArray<unknown>
    readonly messages: ReadonlyArray<Message>
  },
): object => {
  const { effort, system, tools, messages } = request
  const marker = traits.caches ? CACHED : {}
  const mark = ({ role, content }: Message): object => ({
    role,
    content: content.map((block, index) => (index === content.length - 1 ? { ...block, ...marker } : block)),
  })
  return {
    model: traits.id,
    max_tokens: traits.maxTokens,
    stream: true,
    ...(traits.thinking === "adaptive" && { thinking: { type: "adaptive", display: "summarized" } }),
    ...(traits.thinking === "budget" &&
      traits.maxTokens > THINKING_BUDGET && { thinking: { type: "enabled", budget_tokens: THINKING_BUDGET } }),
    ...(traits.efforts.includes(effort) && { output_config: { effort } }),
    system: [{ type: "text", text: system, ...marker }],
    ...(tools.length > 0 && { tools }),
    messages: messages.map((message, index) =>
      message.role === "user" && index >= messages.length - 3 ? mark(message) : message,
    ),
  }
}
