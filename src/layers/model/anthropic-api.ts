import { BaseAnthropic } from "@anthropic-ai/sdk/client"
import { APIError } from "@anthropic-ai/sdk/core/error"
import { Stream as EventStream } from "@anthropic-ai/sdk/core/streaming"
import type { Message, RawMessageStreamEvent } from "@anthropic-ai/sdk/resources/messages"
import type { ModelInfo } from "@anthropic-ai/sdk/resources/models"
import { Cause, Effect, Exit, Predicate, Queue, Redacted, Result, Stream } from "effect"
/** The only module that loads the Anthropic SDK. Retries are the agent's, so that the user sees them. */
import { parseHeaders } from "../../domain/headers.ts"
import { messageOf, oneLine } from "../../domain/text.ts"
import { type Credential, HOW_TO_LOG_IN } from "../../services/credentials.ts"
import type { Environment } from "../../services/host.ts"
import { ModelError, type ModelEvent } from "../../services/model-client.ts"
import { httpFetch, proxyFor } from "../system/http-fetch.ts"
import { refusedIn, windowIn } from "./anthropic-complaints.ts"
import { assembler } from "./anthropic-reply.ts"
import { assumedTraits, type ModelTraits } from "./anthropic-traits.ts"

export interface Endpoint {
  readonly baseUrl: string
  readonly credential: Credential
  readonly env: Environment
  readonly stallMs: number
  readonly redact: (text: string) => string
}

/** More than this would only take room from the context window. */
const MAX_OUTPUT_TOKENS = 64_000
const TOO_LONG = /prompt is too long|context[ _](window|length|limit|size)|too many (input )?tokens|input is too long/i
const STATUS_OF_TYPE = new Map([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["billing_error", 402],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["request_too_large", 413],
])

const headersFor = ({ credential: { apiKey }, env }: Endpoint): Record<string, string | undefined> => {
  const ofProcess = parseHeaders(process.env.ANTHROPIC_CUSTOM_HEADERS)
  const custom = parseHeaders(env.ANTHROPIC_CUSTOM_HEADERS)
  return {
    // The SDK adds these of its own accord, but the process's environment need not be the one that Tandem was given.
    ...Object.fromEntries(ofProcess.map(([name]) => [name, undefined])),
    // The SDK sends the key as a bearer token, and many compatible servers know only the older header.
    ...(apiKey && env.ANTHROPIC_BASE_URL && { "x-api-key": Redacted.value(apiKey) }),
    ...Object.fromEntries(custom.map(([name, value]) => [name.toLowerCase(), value])),
  }
}

const clientFor = (endpoint: Endpoint): BaseAnthropic => {
  const {
    baseUrl,
    credential: { apiKey, authToken },
    env,
    stallMs,
  } = endpoint
  return new BaseAnthropic({
    baseURL: baseUrl,
    apiKey: apiKey ? Redacted.value(apiKey) : null,
    authToken: authToken ? Redacted.value(authToken) : null,
    defaultHeaders: headersFor(endpoint),
    fetch: httpFetch(env, stallMs),
    maxRetries: 0,
    streamIdleTimeout: null,
    openTelemetry: false,
    logLevel: "off",
  })
}

const field = (value: unknown, name: string): unknown => (Predicate.isObject(value) ? value[name] : undefined)

const rootCause = (error: unknown): unknown => (error instanceof Error && error.cause ? rootCause(error.cause) : error)

/** `retry-after` holds either seconds or a date. */
const statedWaitMs = (millis: string | null | undefined, after: string | null | undefined): number => {
  if (millis) return Number(millis)
  if (!after) return NaN
  return Number.isNaN(Number(after)) ? Date.parse(after) - Date.now() : Number(after) * 1000
}

const retryAfterMs = (headers: Headers | undefined): number | undefined => {
  const wait = statedWaitMs(headers?.get("retry-after-ms"), headers?.get("retry-after"))
  return wait >= 0 ? wait : undefined
}

const isApiError = (error: unknown): error is APIError<number | undefined, Headers | undefined, object | undefined> =>
  error instanceof APIError

const toModelError = ({ baseUrl, env, redact }: Endpoint, error: unknown): ModelError => {
  const sentence = (text: string): string => oneLine(redact(text), 600).replace(/(?<![.!?])$/, ".")
  const url = new URL(baseUrl)
  const route = proxyFor(url, env) ? `${url.host} through the proxy` : url.host
  if (!isApiError(error) || (error.status === undefined && error.error === undefined)) {
    const cause = rootCause(error)
    const why = messageOf(cause) || String(field(cause, "code"))
    // No retry mends a key that cannot be a header, a certificate, or a proxy that is set up wrongly.
    const reason = /header|certificate|the proxy (must be|refused with status 4)/i.test(why) ? "fatal" : "transient"
    return new ModelError({ reason, message: sentence(`The connection to ${route} failed: ${why}`) })
  }
  const detail = field(error.error, "error") ?? error.error
  const words = [field(detail, "message"), detail, error.message].find(Predicate.isString) ?? ""
  const status = error.status ?? STATUS_OF_TYPE.get(String(field(detail, "type"))) ?? 529
  const kind = [error.status, field(detail, "type")].filter(Boolean).join(" ")
  const message = sentence(`The model's API answered ${kind}: ${words}`)
  if (status === 401 || status === 403)
    return new ModelError({ reason: "auth", message: `${message} ${HOW_TO_LOG_IN}` })
  if (status === 404 && /\/v1(\/messages)?\/*$/.test(url.pathname)) {
    return new ModelError({ reason: "fatal", message: `${message} Leave /v1 out of ANTHROPIC_BASE_URL.` })
  }
  if (status === 413 || (status !== 429 && TOO_LONG.test(words)))
    return new ModelError({ reason: "overflow", message, window: windowIn(message), refused: refusedIn(message) })
  if (status === 400 || status === 422)
    return new ModelError({ reason: "invalid", message, refused: refusedIn(message) })
  const mayPass =
    (status >= 500 || [408, 409, 429].includes(status)) && error.headers?.get("x-should-retry") !== "false"
  return new ModelError({ reason: mayPass ? "transient" : "fatal", message, retryAfterMs: retryAfterMs(error.headers) })
}

const isMessage = (body: unknown): body is Message => Array.isArray(field(body, "content"))

const notTheApi = (body: string): object => ({
  type: "not_found_error",
  message: `this is not a Messages API reply: ${body}`,
})

const exchange = async (
  endpoint: Endpoint,
  body: Uint8Array,
  controller: AbortController,
  emit: (events: ReadonlyArray<ModelEvent>) => void,
): Promise<void> => {
  const client = clientFor(endpoint)
  const options = { body, headers: { "content-type": "application/json" }, stream: true, signal: controller.signal }
  const response = await client.post("/v1/messages", options).asResponse()
  const reply = assembler()
  if (response.headers.get("content-type")?.includes("event-stream")) {
    for await (const event of EventStream.fromSSEResponse<RawMessageStreamEvent>(response, controller, client))
      emit(reply.take(event))
    return
  }
  // Some servers answer a streaming request with one JSON body, which the SDK would drop without a word.
  const text = await response.text()
  const whole = Result.getOrElse(
    Result.try((): unknown => JSON.parse(text)),
    () => text,
  )
  if (isMessage(whole)) return emit(reply.takeWhole(whole))
  const error = field(whole, "error") ?? notTheApi(oneLine(endpoint.redact(text), 200))
  throw new APIError(undefined, { error }, undefined, response.headers)
}

/** Events that arrive together are queued together, so a burst of deltas costs one write to the log. */
export const streamMessage = (endpoint: Endpoint, body: object): Stream.Stream<ModelEvent, ModelError> =>
  Stream.callback<ModelEvent, ModelError>((queue) =>
    Effect.acquireRelease(
      Effect.sync(() => {
        const controller = new AbortController()
        let isWhole = false
        const emit = (events: ReadonlyArray<ModelEvent>): void => {
          isWhole ||= events.at(-1)?._tag === "Done"
          Queue.offerAllUnsafe(queue, events)
        }
        // As bytes the request is held once, and off the heap, for as long as its reply takes.
        exchange(endpoint, Buffer.from(JSON.stringify(body)), controller, emit).then(
          () => Queue.endUnsafe(queue),
          (error: unknown) =>
            isWhole ? Queue.endUnsafe(queue) : Queue.failCauseUnsafe(queue, Cause.fail(toModelError(endpoint, error))),
        )
        return controller
      }),
      (controller, exit) => Effect.sync(() => Exit.isFailure(exit) && controller.abort()),
    ),
  )

const tokensOr = (stated: number | null, assumed: number): number =>
  stated !== null && Number.isSafeInteger(stated) && stated > 0 ? stated : assumed

type ThinkingTypes = NonNullable<ModelInfo["capabilities"]>["thinking"]["types"]

const thinkingOf = ({ adaptive, enabled }: ThinkingTypes): ModelTraits["thinking"] => {
  if (adaptive?.supported) return "adaptive"
  return enabled?.supported ? "budget" : "none"
}

const toTraits = ({ id, display_name, max_input_tokens, max_tokens, capabilities }: ModelInfo): ModelTraits => {
  const assumed = assumedTraits(id, display_name || id)
  const [thinking, effort] = [capabilities?.thinking?.types, capabilities?.effort]
  return {
    ...assumed,
    window: tokensOr(max_input_tokens, assumed.window),
    maxTokens: Math.min(tokensOr(max_tokens, assumed.maxTokens), MAX_OUTPUT_TOKENS),
    thinking: thinking ? thinkingOf(thinking) : assumed.thinking,
    efforts: assumed.efforts.filter((level) => !effort || field(field(effort, level), "supported")),
  }
}

export const listModels = (endpoint: Endpoint): Effect.Effect<ReadonlyArray<ModelTraits>, ModelError> =>
  Effect.tryPromise({
    try: async (signal) => {
      const { data } = await clientFor(endpoint).get<{ data: ReadonlyArray<ModelInfo> }>("/v1/models", {
        query: { limit: 1000 },
        signal,
      })
      if (!Predicate.isObjectOrArray(data)) throw new APIError(undefined, notTheApi("no list"), undefined, undefined)
      return data.filter(({ id, lifecycle }) => Predicate.isString(id) && lifecycle !== "retired").map(toTraits)
    },
    catch: (error) => toModelError(endpoint, error),
  })
