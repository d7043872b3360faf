/**
 * A proxy on loopback between an agent and the model's endpoint. All agents are counted here, whatever they report of
 * themselves. It alone has the real key: the agent, and any command that the model runs, sees only a stand-in.
 */
import { randomBytes } from "node:crypto"
import { EventEmitter, once } from "node:events"
import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import { text } from "node:stream/consumers"
import { Option, Predicate } from "effect"
import { parseJson } from "../src/domain/json.ts"
import { lineSplitter } from "../src/domain/lines.ts"
import { messageOf } from "../src/domain/text.ts"
import { httpFetch } from "../src/layers/system/http-fetch.ts"
import { hasToolCall, isModelRequest } from "./exchange.ts"

export interface Endpoint {
  /** Without `/v1`. */
  readonly url: string
  readonly key: string | undefined
}

export interface Exchange {
  readonly path: string
  readonly request: unknown
  status: number
  /** The events of a stream, or the one body. */
  readonly reply: Array<unknown>
}

export interface Meter {
  readonly url: string
  readonly key: string
  readonly exchanges: ReadonlyArray<Exchange>
  /** `call` for each part of a tool call that arrives, and `limit` for a request past the limit, which is refused. */
  readonly events: EventEmitter<{ call: []; limit: [] }>
  readonly close: () => void
}

const OWN_HEADERS = new Set(["host", "connection", "content-length", "transfer-encoding", "accept-encoding"])

/** What each API calls the limit of a reply. */
const OUTPUT_LIMITS = ["max_tokens", "max_completion_tokens", "max_output_tokens"]

/** The request, asking for at most `tokens`. */
const withShortReply = (request: Record<string, unknown>, path: string, tokens: number): string => {
  const usual = path.includes("/responses") ? "max_output_tokens" : "max_tokens"
  const name = OUTPUT_LIMITS.find((key) => key in request) ?? usual
  return JSON.stringify({ ...request, [name]: Math.min(tokens, Number(request[name] ?? Infinity)) })
}

const refuse = (response: ServerResponse, status: number, message: string): void =>
  void response
    .writeHead(status, { "content-type": "application/json" })
    .end(JSON.stringify({ type: "error", error: { type: "evaluation_error", message } }))

export interface Metering {
  readonly endpoint: Endpoint
  readonly maxRequests: number
  /** In tokens, for each reply. */
  readonly maxOutput?: number | undefined
}

export const startMeter = async ({ endpoint, maxRequests, maxOutput }: Metering): Promise<Meter> => {
  const key = `sk-eval-${randomBytes(12).toString("hex")}`
  const exchanges: Array<Exchange> = []
  const events: Meter["events"] = new EventEmitter()

  const headersFor = ({ headers }: IncomingMessage): Array<[string, string]> =>
    Object.entries(headers)
      .filter(([name]) => !OWN_HEADERS.has(name))
      .map(([name, value]) => [name, String(value).replace(key, () => endpoint.key ?? key)])

  const note = (exchange: Exchange, json: string): void => {
    for (const event of Option.toArray(parseJson(json))) {
      exchange.reply.push(event)
      if (hasToolCall(event)) events.emit("call")
    }
  }
  /** An endpoint may quote the key that it refuses. */
  const withoutKey = (body: string): string => (endpoint.key ? body.replaceAll(endpoint.key, key) : body)

  const forward = async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { method, url: path = "/" } = incoming
    let body = await text(incoming)
    const request = Option.getOrUndefined(parseJson(body))
    const exchange: Exchange = { path, request, status: 0, reply: [] }
    if (method === "POST" && isModelRequest(path)) {
      if (exchanges.length === maxRequests) {
        events.emit("limit")
        return refuse(response, 403, `The limit of ${maxRequests} requests has been reached.`)
      }
      exchanges.push(exchange)
      if (maxOutput && Predicate.isObject(request)) body = withShortReply(request, path, maxOutput)
    }

    const abandoned = new AbortController()
    response.on("close", () => abandoned.abort())
    const answer = await httpFetch(process.env)(endpoint.url + path, {
      method,
      body,
      headers: headersFor(incoming),
      signal: abandoned.signal,
    })
    exchange.status = answer.status
    response.writeHead(
      answer.status,
      Object.fromEntries([...answer.headers].filter(([name]) => !OWN_HEADERS.has(name))),
    )
    if (!answer.headers.get("content-type")?.includes("event-stream")) {
      const whole = withoutKey(await answer.text())
      note(exchange, whole)
      return void response.end(whole)
    }
    const splitter = lineSplitter(Infinity)
    for await (const chunk of answer.body ?? []) {
      for (const line of splitter.push(chunk).filter(Predicate.isString))
        if (line.startsWith("data:")) note(exchange, line.slice("data:".length))
      response.write(chunk)
    }
    response.end()
  }

  const server = createServer({ noDelay: true }, (incoming, response) => {
    forward(incoming, response).catch((error: unknown) =>
      response.headersSent ? response.destroy() : refuse(response, 502, `${endpoint.url}: ${messageOf(error)}`),
    )
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const address = server.address()
  return {
    url: `http://127.0.0.1:${Predicate.isString(address) ? address : address?.port}`,
    key,
    exchanges,
    events,
    close: () => server.close().closeAllConnections(),
  }
}
