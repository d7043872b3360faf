/** Asks a provider which models it has. Each kind of server says something else of them, and in other fields. */
import { Effect, Option, Schema } from "effect"
import { lenient } from "../../domain/optional-fields.ts"
import type { ModelError } from "../../services/model-client.ts"
import type { ListedModel } from "./catalog.ts"
import { type Endpoint, fatal } from "./endpoint.ts"
import { askForJson } from "./exchange.ts"
import { word } from "./fields.ts"
import { knownQuirks } from "./quirks.ts"

/** More than this would only take room from the window. */
const MAX_OUTPUT_TOKENS = 64_000
/** Ollama's default, for when it will not say. */
const OLLAMA_WINDOW = 4096

const NOT_FOR_CHAT =
  /embed|whisper|tts|dall-e|image|audio|realtime|transcribe|moderation|davinci|babbage|sora|veo-|rerank/

const tokens = lenient(Schema.Int.check(Schema.isGreaterThan(0)))
const Supported = lenient(Schema.Struct({ supported: lenient(Schema.Boolean) }))

const Entry = Schema.Struct({
  id: word,
  display_name: word,
  lifecycle: word,
  // Anthropic
  max_input_tokens: tokens,
  max_tokens: tokens,
  capabilities: lenient(
    Schema.Struct({
      thinking: lenient(Schema.Struct({ types: lenient(Schema.Struct({ adaptive: Supported, enabled: Supported })) })),
      pdf_input: Supported,
      effort: lenient(Schema.Record(Schema.String, Schema.Unknown)),
    }),
  ),
  // llama-server, vLLM, OpenRouter, Groq and Mistral
  meta: lenient(Schema.Struct({ n_ctx: tokens })),
  max_model_len: tokens,
  context_length: tokens,
  context_window: tokens,
  max_context_length: tokens,
  supported_parameters: lenient(Schema.Array(Schema.String)),
  // LM Studio's own API
  loaded_context_length: tokens,
})
type Entry = typeof Entry.Type

const decodeList = Schema.decodeUnknownOption(Schema.Struct({ data: Schema.NullOr(Schema.Array(Entry)) }))
const decodeLoaded = Schema.decodeUnknownOption(
  Schema.Struct({ models: Schema.Array(Schema.Struct({ name: Schema.String, context_length: tokens })) }),
)
const isSupported = Schema.is(Schema.Struct({ supported: Schema.Literal(true) }))

const thinkingOf = ({ capabilities }: Entry): ListedModel["thinking"] => {
  const types = capabilities?.thinking?.types
  if (!types) return undefined
  if (types.adaptive?.supported) return "adaptive"
  return types.enabled?.supported ? "budget" : "none"
}

const toListed = (entry: Entry): ReadonlyArray<ListedModel> => {
  const { id, lifecycle, supported_parameters: parameters, capabilities, meta, max_tokens: maxOutput } = entry
  if (!id || lifecycle === "retired") return []
  const effort = capabilities?.effort
  const stated = entry.max_input_tokens ?? entry.max_model_len ?? entry.context_length ?? entry.context_window
  return [
    {
      // Gemini's ids have a prefix here that requests can do without.
      id: id.replace(/^models\/(?=gem)/, ""),
      name: entry.display_name || id,
      window: meta?.n_ctx ?? stated ?? entry.max_context_length,
      maxOutput: maxOutput && Math.min(maxOutput, MAX_OUTPUT_TOKENS),
      thinking: thinkingOf(entry),
      efforts: effort && Object.keys(effort).filter((level) => isSupported(effort[level])),
      pdfs: capabilities?.pdf_input?.supported,
      server: meta?.n_ctx ? "llamacpp" : undefined,
      isUnfit: NOT_FOR_CHAT.test(id) || (parameters && !parameters.includes("tools")) || undefined,
    },
  ]
}

const rootOf = ({ baseUrl }: Endpoint): string => baseUrl.replace(/\/v1$/, "")

const askOwnApi = (endpoint: Endpoint, path: string, body?: object): Effect.Effect<unknown> =>
  askForJson(endpoint, { url: rootOf(endpoint) + path, body: body && Buffer.from(JSON.stringify(body)) }).pipe(
    Effect.orElseSucceed(() => undefined),
  )

/** The window of each model that Ollama has loaded. Undefined if the server is another. */
const loadedInOllama = (endpoint: Endpoint): Effect.Effect<ReadonlyMap<string, number | undefined> | undefined> =>
  Effect.map(askOwnApi(endpoint, "/api/ps"), (body) =>
    Option.getOrUndefined(
      Option.map(decodeLoaded(body), ({ models }) => new Map(models.map((one) => [one.name, one.context_length]))),
    ),
  )

/** Ollama settles a model's window only as it loads it, which a request would have to wait for anyway. */
export const windowInOllama = Effect.fnUntraced(function* (endpoint: Endpoint, id: string) {
  yield* askOwnApi(endpoint, "/api/generate", { model: id, stream: false })
  return (yield* loadedInOllama(endpoint))?.get(id) ?? OLLAMA_WINDOW
})

/** Ollama and LM Studio tell their windows only in APIs of their own. */
const withLocalWindows = Effect.fnUntraced(function* (
  endpoint: Endpoint,
  models: ReadonlyArray<ListedModel>,
): Effect.fn.Return<ReadonlyArray<ListedModel>> {
  const loaded = yield* loadedInOllama(endpoint)
  // Ollama passes a cloud model on to its makers' servers, and never loads it.
  const asLoaded = (model: ListedModel): ListedModel =>
    /[:-]cloud$/.test(model.id) ? model : { ...model, server: "ollama", window: loaded?.get(model.id) }
  if (loaded) return models.map(asLoaded)
  const described = Option.getOrUndefined(decodeList(yield* askOwnApi(endpoint, "/api/v0/models")))?.data
  if (!described?.some(({ max_context_length }) => max_context_length)) return models
  const windowOf = (id: string): number | undefined => described.find((one) => one.id === id)?.loaded_context_length
  return models.map((model) => ({ ...model, server: "lmstudio", window: windowOf(model.id) }))
})

export const listModels = Effect.fnUntraced(function* (
  endpoint: Endpoint,
): Effect.fn.Return<ReadonlyArray<ListedModel>, ModelError> {
  const { provider, baseUrl } = endpoint
  const body = yield* askForJson(
    endpoint,
    provider.api === "messages"
      ? {
          url: `${baseUrl}/v1/models?limit=1000`,
          headers: { "anthropic-version": knownQuirks({ provider, id: "" }).version },
        }
      : { url: `${baseUrl}/models` },
  )
  const list = Option.getOrUndefined(decodeList(Array.isArray(body) ? { data: body } : body))
  if (!list) return yield* fatal({ message: `The provider ${provider.name} gave no list of models.` })
  const models = (list.data ?? []).flatMap(toListed)
  const mayBeLocal = provider.keyPage === undefined || baseUrl.startsWith("http:")
  return mayBeLocal && models.some(({ window }) => window === undefined)
    ? yield* withLocalWindows(endpoint, models)
    : models
})
