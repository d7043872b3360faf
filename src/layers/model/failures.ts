/** Turns whatever went wrong with a request into a `ModelError` that names the provider and says what to do. */
import type { IncomingHttpHeaders } from "node:http"
import { Option, Predicate, Schema } from "effect"
import { lenient } from "../../domain/optional-fields.ts"
import { messageOf, oneLine } from "../../domain/text.ts"
import { howToLogIn } from "../../services/credentials.ts"
import { ModelError } from "../../services/model-client.ts"
import { proxyFor, ProxySetupError } from "../system/http-request.ts"
import { codeOf } from "../system/syscalls.ts"
import { type Complaint, isOverflow, refusedIn, ServerFailure, windowIn } from "./complaints.ts"
import type { Endpoint } from "./endpoint.ts"
import { word } from "./fields.ts"

const sentence = ({ redact }: Endpoint, text: string): string => oneLine(redact(text), 600).replace(/(?<![.!?])$/, ".")

/** `hasAnswered` says that the address is known to be right, so that the failure is the network's and may pass. */
export const connectionFailure = (endpoint: Endpoint, error: unknown, hasAnswered: boolean): ModelError => {
  const { provider, baseUrl, env } = endpoint
  const url = new URL(baseUrl)
  const route = proxyFor(url, env) ? `${url.host} through the proxy` : url.host
  const code = codeOf(error)
  const why = error instanceof AggregateError ? String(code) : messageOf(error)
  const message = sentence(endpoint, `The connection to ${provider.name} at ${route} failed: ${why}`)
  // No retry mends a key that cannot be a header, a certificate, or a proxy that is set up wrongly.
  if (error instanceof ProxySetupError || /header|certificate/i.test(why))
    return new ModelError({ reason: "fatal", message })
  const isAbsent = code === "ECONNREFUSED" || code === "ENOTFOUND"
  if (hasAnswered || !isAbsent)
    return new ModelError({ reason: "transient", message, mayLast: hasAnswered && isAbsent })
  return provider.howToStart
    ? new ModelError({ reason: "fatal", message: `${message} ${provider.howToStart}` })
    : new ModelError({ reason: "transient", message: `${message} Check your network and ${provider.baseUrlSource}.` })
}

export const unusableReply = (endpoint: Endpoint, what: string): ModelError =>
  new ModelError({
    reason: "transient",
    message: sentence(endpoint, `The reply from ${endpoint.provider.name} ${what}`),
  })

const decodeDetail = Schema.decodeUnknownOption(
  Schema.Struct({
    message: word,
    type: word,
    code: lenient(Schema.Union([Schema.String, Schema.Finite])),
    param: word,
    n_ctx: lenient(Schema.Int),
    details: lenient(Schema.Struct({ error_code: word, paths: lenient(Schema.Array(Schema.String)) })),
    // OpenRouter keeps the words of the provider behind it here.
    metadata: lenient(Schema.Struct({ raw: word })),
  }),
)

/** For a failure inside a stream, which has no status of its own. */
const STATUS_OF_CODE: ReadonlyArray<readonly [RegExp, number]> = [
  [/invalid_(request|prompt|image)|context_length|exceed_context/, 400],
  [/authentication|invalid_api_key/, 401],
  [/billing/, 402],
  [/permission/, 403],
  [/not_found/, 404],
  [/request_too_large/, 413],
  [/rate_limit/, 429],
  [/overloaded/, 529],
]

const readBody = (body: unknown): Complaint & { readonly status: number } => {
  const [outer]: ReadonlyArray<unknown> = [body].flat()
  const detail = Predicate.isObject(outer) ? (outer.error ?? outer.detail ?? outer) : outer
  const { message, type, code, param, n_ctx, details, metadata } = Option.getOrUndefined(decodeDetail(detail)) ?? {}
  const codes = [type, code, details?.error_code].filter(Predicate.isString).filter((one) => one !== "error")
  const stated = Predicate.isNumber(code) && code >= 400 && code < 600 ? code : undefined
  return {
    words: [message ?? (Predicate.isString(detail) ? detail : JSON.stringify(detail)), metadata?.raw]
      .join(" ")
      .slice(0, 4000),
    codes: [...new Set(codes)],
    paths: details?.paths ?? (param ? [param] : []),
    window: n_ctx,
    status: stated ?? STATUS_OF_CODE.find(([pattern]) => pattern.test(codes.join()))?.[1] ?? 500,
  }
}

/** `retry-after` holds either seconds or a date. */
const retryAfterMs = ({
  "retry-after-ms": millis,
  "retry-after": after = "",
}: IncomingHttpHeaders): number | undefined => {
  const wait = Number(millis) || (Number.isNaN(Number(after)) ? Date.parse(after) - Date.now() : Number(after) * 1000)
  return wait > 0 ? wait : undefined
}

/** What to do about a 404, which is a wrong address as often as an unknown model. */
const notFoundAdvice = ({ provider: { api, baseUrlSource }, baseUrl }: Endpoint, words: string): string => {
  if (/model/i.test(words)) return "`tandem models` lists those that you can use."
  if (api === "messages" && /\/v1(\/messages)?$/.test(baseUrl)) return `Leave /v1 out of ${baseUrlSource}.`
  return api !== "messages" && !/\/v\d(?!.*\/(completions|responses)$)/.test(baseUrl)
    ? `Check ${baseUrlSource}, which usually ends in /v1.`
    : `Check the model's id and ${baseUrlSource}.`
}

const OUT_OF_CREDIT = /insufficient_quota|spend_limit|billing/
const BAD_KEY = /api.key.{0,12}(not valid|invalid|expired)|pass a valid api key/i
const NO_TOOLS = /(not|that) support (tools|tool use|function calling)/i
const NO_IMAGES = /image input|support.{0,20}(image|vision|multimodal)/i
/** These say that the provider is busy. A plain 500 is as often its answer to this very request. */
const BUSY = new Set([408, 429, 502, 503, 504, 529])

export interface Answer {
  /** Absent for a failure inside a stream. */
  readonly status: number | undefined
  readonly headers: IncomingHttpHeaders
  readonly body: unknown
}

export const apiFailure = (
  endpoint: Endpoint,
  { status: given, headers, body }: Answer,
  sources?: ReadonlyArray<number | undefined>,
): ModelError => {
  const complaint = readBody(body)
  const { words, codes, paths } = complaint
  const status = given ?? complaint.status
  const requestId = [headers["request-id"], headers["x-request-id"], Predicate.isObject(body) && body.request_id].find(
    Predicate.isString,
  )
  const kind = [given, ...codes].filter(Boolean).join(" ") || "with an error"
  const at = paths[0] && !words.includes(paths[0]) ? ` at ${paths[0]}` : ""
  const message =
    sentence(endpoint, `The provider ${endpoint.provider.name} answered ${kind}${at}: ${words}`) +
    (requestId ? ` Request id: ${oneLine(endpoint.redact(requestId), 100)}.` : "")
  const said = sentence(endpoint, `${codes.join(" ")}${at}: ${words}`)
  const advising = (reason: ModelError["reason"], advice: string): ModelError =>
    new ServerFailure(said, { reason, message: `${message} ${advice}` })

  if (status === 401 || (status === 400 && BAD_KEY.test(words))) return advising("auth", howToLogIn(endpoint.provider))
  if (status === 403) return advising("fatal", "Check that your account and its key may use this model from here.")
  if (OUT_OF_CREDIT.test(codes.join())) return advising("fatal", "Check your account's credit and limits.")
  if (NO_TOOLS.test(words)) return advising("fatal", "Choose a model that can call tools.")
  const refused = refusedIn(complaint, sources)
  if (status === 413 || (status !== 429 && isOverflow(complaint)))
    return new ServerFailure(said, { reason: "overflow", message, window: windowIn(complaint), refused })
  const isLostItem = status === 404 && /item with id/i.test(words)
  if (status === 400 || status === 422 || isLostItem || (status !== 429 && NO_IMAGES.test(words)))
    return new ServerFailure(said, { reason: "invalid", message, refused: isLostItem ? { thinking: true } : refused })

  const order = headers["x-should-retry"]
  if (order === "true" || (order !== "false" && (status >= 500 || status === 409 || BUSY.has(status))))
    return new ServerFailure(said, {
      reason: "transient",
      message,
      retryAfterMs: retryAfterMs(headers),
      mayLast: BUSY.has(status),
    })
  return status === 404
    ? advising("fatal", notFoundAdvice(endpoint, words))
    : new ServerFailure(said, { reason: "fatal", message })
}
