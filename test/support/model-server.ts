/**
 * A stand-in for the three model APIs on loopback. It plays one script in whichever API is asked, and refuses what the
 * real one refuses. `/NAME/v1/...` is a provider of its own, and a name in `FLAVOURS` gives its Chat that one's ways.
 */
import { EventEmitter, once } from "node:events"
import { createServer, type ServerResponse } from "node:http"
import { text as readText } from "node:stream/consumers"
import { type Answer, type Api, type Fault, halves } from "./stand-in/api.ts"
import { chatApi } from "./stand-in/chat.ts"
import { messagesApi } from "./stand-in/messages.ts"
import { responsesApi } from "./stand-in/responses.ts"

export interface Reply {
  thinking?: string
  /** Deltas. A function among them is awaited, and what it gives is sent if it is text. */
  text?: string | Array<string | (() => unknown)>
  /** `json` is sent in place of `input`, whole or not. `midway` is awaited when half of it has been sent. */
  calls?: Array<{ name: string; input?: object; json?: string; id?: string; midway?: () => unknown }>
  /** In the Messages API's words, which the other APIs translate where they can. */
  stop?: string
  /** Declines, and gives this reason. */
  refusal?: string
  /** Those that were not read from the cache, and those that were. */
  inputTokens?: number
  cachedTokens?: number
  /** Instead of finishing: stay silent, reset the connection, end it early, or send an overload. */
  breaks?: "hang" | "reset" | "end" | "overloaded"
  /** Keeps the connection open after the last event. */
  lingers?: boolean
  /** Gets the frames of the stream, and gives those to send. */
  tamper?: (frames: Array<string>) => Array<string>
  /** One JSON body in place of a stream. */
  whole?: boolean
  error?: Fault & { status: number }
  /** The API's own error for a request that does not fit a window of this many tokens. */
  overflows?: number
}

export type Step = string | Reply | ((request) => string | Reply | Promise<string | Reply>)

export const call = (name: string, input: object = {}): Reply => ({ calls: [{ name, input }] })

const APIS = { messages: messagesApi, "chat/completions": chatApi, responses: responsesApi }
const ROUTE = /^(?:\/(?!v1\/)([\w-]+))?\/v1\/(.+)$/

const sendJson = (response: ServerResponse, status: number, body: object, headers = {}) =>
  void response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body))

const sendError = (api: Api, response: ServerResponse, fault: Fault) => {
  const { status = 400, message = "Scripted error", headers } = fault
  const type = fault.type ?? (status === 400 ? "invalid_request_error" : "api_error")
  const requestId = String(response.getHeader(api.requestIdHeader))
  sendJson(response, status, api.errorBody({ ...fault, status, type, message }, requestId), headers)
}

export class ModelServer extends EventEmitter {
  url = ""
  /** Requests that offered tools, and those that did not, such as a request for a summary. */
  readonly requests = []
  readonly summaries = []
  readonly headers = []
  /** Every request for a reply, taken or refused, with the name of the provider that it came to and its id. */
  readonly received: Array<{ provider: string; id: string; request: object }> = []
  readonly refusals: Array<string> = []
  script: Array<Step> = []
  /** Answers once the script has run out. */
  otherwise: Step = "Done."
  summary: Step = "A summary."
  /** The list at `/v1/models`; without one it answers 404. */
  models: Array<object> | undefined
  /** Benchmarks turn off checking and keeping requests. */
  strict = true
  /** Off, it stands in for a local server. */
  needsKey = true
  /** Changing it makes all earlier signatures and encrypted reasoning invalid. */
  secret = ""
  /** Images and PDFs, in base64, that are refused as corrupt. */
  readonly unreadable: Array<string> = []
  aborted = 0
  #calls = 0
  #serial = 0
  #latestApi: Api | undefined
  readonly #server = createServer(
    { noDelay: true },
    (request, response) => void this.#handle(request, response).catch(() => response.destroy()),
  )

  static async start() {
    const model = new ModelServer()
    await once(model.#server.listen(0, "127.0.0.1"), "listening")
    model.url = `http://127.0.0.1:${model.#server.address().port}`
    return model
  }

  stop() {
    this.#server.close().closeAllConnections()
  }

  will(...steps: Array<Step>) {
    this.script.push(...steps)
  }

  /** The tool results in the latest request. */
  results() {
    return this.#latestApi?.results(this.requests.at(-1)) ?? []
  }

  /** The latest request's messages as one string, to search in. */
  sent() {
    const request = this.requests.at(-1)
    return JSON.stringify(request?.messages ?? request?.input)
  }

  async #handle(incoming, response: ServerResponse) {
    const raw = await readText(incoming)
    const [, name = "", endpoint] = ROUTE.exec(new URL(incoming.url, this.url).pathname) ?? []
    const api: Api = (APIS[endpoint] ?? messagesApi)({ name, secret: this.secret, unreadable: this.unreadable })
    const serial = ++this.#serial
    const id = `req_${String(serial).padStart(6, "0")}`
    response.setHeader(api.requestIdHeader, id)
    if (endpoint === "models" && this.models)
      return sendJson(response, 200, { object: "list", data: this.models, has_more: false })
    if (!APIS[endpoint]) return sendError(api, response, { status: 404, type: "not_found_error", message: "Not found" })

    const arrivedAt = performance.now()
    const request = JSON.parse(raw)
    const isMain = request.tools?.length > 0
    if (this.strict) {
      this.received.push({ provider: name, id, request })
      const fault = this.#firstFault(api, request, incoming.headers)
      if (fault) return (this.refusals.push(fault.message), sendError(api, response, fault))
      const kept = isMain ? this.requests : this.summaries
      kept.push(request)
      this.headers.push(incoming.headers)
      if (isMain) this.#latestApi = api
    }
    this.emit("request", request, { arrivedAt, bytes: Buffer.byteLength(raw) })

    const step = isMain ? (this.script.shift() ?? this.otherwise) : this.summary
    const given = typeof step === "function" ? await step(request) : step
    const reply = typeof given === "string" ? { text: given } : given
    if (reply.error) return sendError(api, response, reply.error)
    if (reply.overflows) return sendError(api, response, api.overflow(reply.overflows + 1000, reply.overflows))
    const answer = this.#fillIn(api, reply, serial)
    if (reply.whole || !request.stream)
      return sendJson(response, 200, api.wholeBody(request, answer, [reply.text ?? []].flat().join("")))
    return this.#stream(api, request, reply, answer, response)
  }

  #firstFault(api: Api, request, headers): Fault | undefined {
    try {
      const [ofHeaders] = api.faultsOfHeaders(headers, this.needsKey)
      const [fault] = ofHeaders ? [ofHeaders] : api.faultsOf(request)
      return fault
    } catch (error) {
      // The rules take the request's outline for granted.
      return { message: `The request is malformed: ${error.message}` }
    }
  }

  #fillIn(api: Api, reply: Reply, serial: number): Answer {
    const { thinking, refusal, inputTokens = 100, cachedTokens = 0 } = reply
    const calls = (reply.calls ?? []).map(({ name, input = {}, json = JSON.stringify(input), id }) => {
      const fresh = api.callId(++this.#calls)
      return { id: id ?? fresh, name, json }
    })
    const natural = calls.length > 0 ? "tool_use" : "end_turn"
    const stop = refusal ? "refusal" : (reply.stop ?? natural)
    return { serial, thinking, refusal, calls, stop, inputTokens, cachedTokens }
  }

  async #stream(api: Api, request, reply: Reply, answer: Answer, response: ServerResponse) {
    response.writeHead(200, { "content-type": "text/event-stream" })
    response.on("close", () => response.writableEnded || (this.aborted++, this.emit("aborted")))
    const held = []
    const writer = api.writer(request, answer, (frame) => (reply.tamper ? held.push(frame) : response.write(frame)))
    const deltas = [reply.text ?? []].flat()

    if (reply.thinking) {
      writer.think(reply.thinking)
      if (reply.breaks === "hang" && deltas.length === 0) return
      writer.endThinking()
    }
    let hasSpoken = false
    for (const delta of deltas) {
      const text = typeof delta === "function" ? await delta() : delta
      if (response.destroyed) return
      if (typeof text !== "string") continue
      writer.say(text)
      hasSpoken = true
    }
    if (reply.breaks === "hang") return
    if (hasSpoken && !(reply.breaks && answer.calls.length === 0)) writer.endText()
    for (const [index, use] of answer.calls.entries()) {
      const [first, second] = halves(use.json)
      writer.startCall(use)
      writer.addInput(first)
      await reply.calls[index].midway?.()
      writer.addInput(second)
      writer.endCall(use)
    }
    if (reply.breaks === "reset") return void response.write("\n", () => response.destroy())
    if (reply.breaks === "overloaded") writer.overload()
    if (!reply.breaks) writer.finish()
    for (const frame of reply.tamper?.(held) ?? []) response.write(frame)
    if (!reply.lingers) response.end()
  }
}
