/** The Anthropic API, or any server that speaks its Messages API. The SDK is loaded only once a session is open. */
import { Clock, Effect, Fiber, Layer, Option, Schema, Stream } from "effect"
import { digest } from "../../domain/digest.ts"
import { MAX_CONFIG_BYTES, MODEL_STALL_MS } from "../../domain/limits.ts"
import { join } from "../../domain/path.ts"
import { Credentials } from "../../services/credentials.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { ModelClient, ModelError, type ModelEvent, type ModelRequest } from "../../services/model-client.ts"
import type { Platform } from "../../services/platform.ts"
import { Redactor } from "../../services/redactor.ts"
import { once } from "../once.ts"
import type { Endpoint } from "./anthropic-api.ts"
import {
  assumedTraits,
  DEFAULT_MODEL,
  dropRefusedParameter,
  ModelTraits,
  narrow,
  requestBody,
} from "./anthropic-traits.ts"

const CATALOG_FRESH_MS = 24 * 60 * 60 * 1000
/** How long the very first request waits to learn what its model accepts. */
const CATALOG_WAIT_MS = 1500

/** Offered until the Models API has been heard from. */
const KNOWN_MODELS = [
  assumedTraits(DEFAULT_MODEL, "Claude Opus 5.6"),
  assumedTraits("claude-sonnet-5-6", "Claude Sonnet 5.6"),
  assumedTraits("claude-haiku-5-5", "Claude Haiku 5.5"),
]

export const loadApi = Effect.promise(() => import("./anthropic-api.ts"))

const baseUrlOf = ({ env }: Host["Service"]): string => env.ANTHROPIC_BASE_URL?.trim() || "https://api.anthropic.com"

export const currentEndpoint = Effect.fnUntraced(function* (
  stallMs: number,
): Effect.fn.Return<Endpoint, ModelError, Credentials | Host | Redactor> {
  const host = yield* Host
  const { redact } = yield* Redactor
  const baseUrl = baseUrlOf(host)
  const credential = yield* (yield* Credentials).required
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    return yield* new ModelError({
      reason: "fatal",
      message: "ANTHROPIC_BASE_URL must be a URL that starts with http:// or https://.",
    })
  }
  return { baseUrl, credential, env: host.env, stallMs, redact }
})

const make = Effect.fnUntraced(function* (stallMs: number) {
  const disk = yield* Disk
  const host = yield* Host
  const scope = yield* Effect.scope
  const endpoint = Effect.provideContext(
    currentEndpoint(stallMs),
    yield* Effect.context<Credentials | Host | Redactor>(),
  )
  const cachePath = join(host.dataDir, "models", `${digest(baseUrlOf(host))}.json`)
  /** What servers have refused since this process started. */
  const learnt = new Map<string, ModelTraits>()
  let catalog: ReadonlyArray<ModelTraits> | undefined

  const cached = Effect.gen(function* () {
    if (catalog) return catalog
    const bytes = yield* Effect.orElseSucceed(disk.read(cachePath, MAX_CONFIG_BYTES), () => undefined)
    const decode = Schema.decodeUnknownOption(Schema.fromJsonString(Schema.Array(ModelTraits)))
    catalog ??= bytes && Option.getOrUndefined(decode(new TextDecoder().decode(bytes)))
    return catalog
  })
  const refresh = Effect.gen(function* () {
    catalog = yield* (yield* loadApi).listModels(yield* endpoint)
    yield* disk.writePrivate(cachePath, JSON.stringify(catalog))
  }).pipe(Effect.ignore({ log: "Debug" }))
  const consultCatalog = yield* once(
    Effect.gen(function* () {
      const [known, info, now] = [yield* cached, yield* disk.stat(cachePath), yield* Clock.currentTimeMillis]
      if (known && info && now - info.modifiedMs < CATALOG_FRESH_MS) return
      const refreshing = yield* Effect.forkIn(refresh, scope)
      if (!known) yield* Effect.timeoutOption(Fiber.await(refreshing), CATALOG_WAIT_MS)
    }),
  )

  const traitsOf = (id: string): ModelTraits => {
    const listed = catalog?.find((model) => model.id === id || model.id.replace(/-\d{8}$/, "") === id)
    return learnt.get(id) ?? (listed ? { ...listed, id } : assumedTraits(id))
  }

  const stream = (request: ModelRequest): Stream.Stream<ModelEvent, ModelError> =>
    Stream.unwrap(
      Effect.gen(function* () {
        const [target, api] = [yield* endpoint, yield* loadApi]
        yield* consultCatalog
        const traits = traitsOf(request.model)
        return Stream.catch(api.streamMessage(target, requestBody(traits, request)), (error) => {
          const { reason, message } = error
          if (reason !== "invalid" && reason !== "overflow") return Stream.fail(error)
          const lesser =
            reason === "invalid" ? dropRefusedParameter(traits, request.effort, message) : narrow(traits, error.window)
          if (!lesser) return Stream.fail(error)
          learnt.set(request.model, lesser)
          const mayFit = lesser.maxTokens < traits.maxTokens && /max_tokens|completion|output/i.test(message)
          return reason === "invalid" || mayFit ? stream(request) : Stream.fail(error)
        })
      }),
    )

  return ModelClient.of({
    // The SDK needs `Headers`, whose first use loads a large part of Node.
    warmUp: Effect.map(loadApi, () => void new Headers()),
    stream,
    providerOf: () => "anthropic",
    contextWindow: (model) => Effect.map(cached, () => traitsOf(model).window),
    choices: Effect.map(cached, (known) =>
      (known?.length ? known : KNOWN_MODELS).map(({ id, name }) => ({ id, name })),
    ),
  })
})

/** `stallMs` is how long a reply may fall silent. */
export const anthropicModelWith = (stallMs: number): Layer.Layer<ModelClient, never, Platform> =>
  Layer.effect(ModelClient, make(stallMs))

/** The Anthropic API, or the server at `ANTHROPIC_BASE_URL`. */
export const anthropicModel: Layer.Layer<ModelClient, never, Platform> = anthropicModelWith(MODEL_STALL_MS)
