/**
 * One request to a provider, for any of the APIs. Retries are the agent's, so that the user sees them.
 *
 * The vendors' SDKs give only their types. They take keys and headers from the process's environment, whatever the
 * provider; OpenAI's waits for the connection to close after the last event; and they need Node's `fetch` classes,
 * whose loading measures a fifth of the time to a first token.
 */
import type { IncomingMessage } from "node:http"
import { Cause, Effect, Option, Predicate, Queue, Stream } from "effect"
import * as Sse from "effect/encoding/Sse"
import { parseJson } from "../../domain/json.ts"
import { MAX_LINE_BYTES } from "../../domain/limits.ts"
import { messageOf, oneLine } from "../../domain/text.ts"
import type { ModelError, ModelEvent } from "../../services/model-client.ts"
import { httpRequest } from "../system/http-request.ts"
import { ReportedFailure, type WireRequest } from "./apis/adapter.ts"
import { makeDeltas } from "./apis/deltas.ts"
import type { Endpoint } from "./endpoint.ts"
import { apiFailure, connectionFailure, unusableReply } from "./failures.ts"

/** How long a reply that has stopped may take to send its usage, and one that is over to end its response. */
const TRAILER_MS = 2000

const API_NAMES = { messages: "Messages", chat: "Chat Completions", responses: "Responses" }

/** The base URLs that have answered since this process started. */
const answered = new Set<string>()

interface Outgoing {
  readonly url: string
  readonly headers?: Readonly<Record<string, string>>
  readonly body?: Uint8Array
}

const send = (endpoint: Endpoint, { url, headers, body }: Outgoing, signal: AbortSignal): Promise<IncomingMessage> =>
  httpRequest(new URL(url), {
    method: body ? "POST" : "GET",
    headers: { ...(body && { "content-type": "application/json" }), ...headers, ...endpoint.headers },
    body,
    signal,
    env: endpoint.env,
    silenceMs: endpoint.silenceMs,
  }).then((incoming) => {
    answered.add(endpoint.baseUrl)
    return incoming.setEncoding("utf8")
  })

const readText = async (incoming: AsyncIterable<string>): Promise<string> => {
  let text = ""
  for await (const chunk of incoming) if ((text += chunk).length > MAX_LINE_BYTES) break
  return text
}

const jsonOrText = (text: string): unknown => Option.getOrElse(parseJson(text), () => text)

const isSuccess = ({ statusCode = 0 }: IncomingMessage): boolean => statusCode >= 200 && statusCode < 300

/** A request beside the conversation, such as for the list of models. Gives the body of its answer. */
export const askForJson = (endpoint: Endpoint, outgoing: Outgoing): Effect.Effect<unknown, ModelError> =>
  Effect.tryPromise({
    try: async (signal) => {
      const incoming = await send(endpoint, outgoing, signal)
      return { incoming, body: jsonOrText(await readText(incoming)) }
    },
    catch: (error) => connectionFailure(endpoint, error, false),
  }).pipe(
    Effect.flatMap(({ incoming, body }) =>
      isSuccess(incoming)
        ? Effect.succeed(body)
        : Effect.fail(apiFailure(endpoint, { status: incoming.statusCode, headers: incoming.headers, body })),
    ),
  )

/** `close` is called once or more, and the first call counts. */
const receive = async (
  endpoint: Endpoint,
  wire: Pick<WireRequest, "read" | "sources">,
  incoming: IncomingMessage,
  emit: (events: ReadonlyArray<ModelEvent>) => void,
  close: (error?: ModelError) => void,
): Promise<void> => {
  const { statusCode, headers } = incoming
  const failure = (body: unknown, status?: number): ModelError =>
    apiFailure(endpoint, { status, headers, body }, wire.sources)
  if (!isSuccess(incoming)) return close(failure(jsonOrText(await readText(incoming)), statusCode))

  const deltas = makeDeltas()
  const reader = wire.read(deltas)
  const parser = Sse.makeParser(
    (event) => {
      if (event._tag !== "Event" || event.data === "" || reader.progress() === "over") return
      if (event.event === "error") throw new ReportedFailure(jsonOrText(event.data))
      if (event.event !== "ping") reader.take(event.data.startsWith("[DONE]") ? "[DONE]" : JSON.parse(event.data))
    },
    { maxEventSize: MAX_LINE_BYTES },
  )
  /** A reply that has stopped is whole, whatever becomes of its connection. */
  const finish = (otherwise: () => ModelError): void => {
    if (reader.progress() === "open") return close(otherwise())
    emit([...deltas.drain(), { _tag: "Done", reply: reader.reply() }])
    close()
  }
  const cutShort = (): ModelError => unusableReply(endpoint, "ended before it was complete")
  const attempt = (read: () => void): void => {
    try {
      read()
      if (reader.progress() === "over") finish(cutShort)
      else emit(deltas.drain())
    } catch (error) {
      emit(deltas.drain())
      if (error instanceof ReportedFailure) close(failure(error.body))
      else finish(() => unusableReply(endpoint, `was malformed: ${oneLine(messageOf(error), 200)}`))
    }
  }
  const feed = (text: string): void => {
    const tooLarge = parser.feed(text)
    if (tooLarge) throw tooLarge
  }

  const takeWhole = (text: string): void => {
    const body = jsonOrText(text)
    if (reader.takeWhole(body)) return
    if (Predicate.hasProperty(body, "error")) throw new ReportedFailure(body)
    const message = `this is not a ${API_NAMES[endpoint.provider.api]} API reply: ${oneLine(endpoint.redact(text), 200)}`
    throw new ReportedFailure({ type: "not_found_error", message })
  }

  // Some servers answer a streaming request with one JSON body, and some stream under the wrong type.
  let isStream = headers["content-type"]?.includes("event-stream") === true
  let unread = ""
  let trailer: NodeJS.Timeout | undefined
  incoming
    // Each `data` event would be one of HTTP's chunks, and so one delta. This takes all that have arrived.
    .on("readable", () => {
      const text: unknown = incoming.read()
      if (!Predicate.isString(text) || reader.progress() === "over") return
      unread += text
      isStream ||= /^\s*(data|event)?:/.test(unread.slice(0, 100))
      if (!isStream) return void (unread.length > MAX_LINE_BYTES && incoming.destroy())
      attempt(() => feed(unread))
      unread = ""
      // Waiting for the response to end lets its connection serve the next request. A keep-alive does not prolong that.
      if (reader.progress() !== "open") trailer ??= setTimeout(() => incoming.destroy(), TRAILER_MS).unref()
      if (/^data:(?!.*"ping")/m.test(trailer ? text : "")) trailer?.refresh()
    })
    .on("end", () => reader.progress() === "over" || attempt(() => (isStream ? feed("\n\n") : takeWhole(unread))))
    .on("error", (error) => finish(() => connectionFailure(endpoint, error, true)))
    .on("close", () => {
      clearTimeout(trailer)
      if (reader.progress() !== "over") finish(cutShort)
    })
}

/** `body` is the wire's own, as bytes. Events that arrive together are queued together, and so logged together. */
export const exchange = (
  endpoint: Endpoint,
  { path, headers, read, sources }: Omit<WireRequest, "body">,
  body: Uint8Array,
): Stream.Stream<ModelEvent, ModelError> =>
  Stream.callback<ModelEvent, ModelError>((queue) =>
    Effect.acquireRelease(
      Effect.sync(() => {
        const request = { controller: new AbortController(), isWhole: false }
        const close = (error?: ModelError): void => {
          if (error) Queue.failCauseUnsafe(queue, Cause.fail(error))
          else request.isWhole ||= Queue.endUnsafe(queue)
        }
        const emit = (events: ReadonlyArray<ModelEvent>): void => void Queue.offerAllUnsafe(queue, events)
        send(endpoint, { url: endpoint.baseUrl + path, headers, body }, request.controller.signal)
          .then((incoming) => receive(endpoint, { read, sources }, incoming, emit, close))
          .catch((error: unknown) => close(connectionFailure(endpoint, error, answered.has(endpoint.baseUrl))))
        return request
      }),
      ({ controller, isWhole }) => Effect.sync(() => isWhole || controller.abort()),
    ),
  )
