/** A stand-in for the Messages API on loopback. It plays a script, and refuses what the real one refuses. */
import { EventEmitter, once } from "node:events"
import { createServer, type ServerResponse } from "node:http"
import { text as readText } from "node:stream/consumers"
import { faultsOf, signatureFor } from "./api-rules.ts"

export interface Reply {
  thinking?: string
  /** Deltas. A function among them is awaited, and what it gives is sent if it is text. */
  text?: string | Array<string | (() => unknown)>
  /** `json` is sent in place of `input`, whole or not. */
  calls?: Array<{ name: string; input?: object; json?: string; id?: string }>
  stop?: string
  inputTokens?: number
  /** Instead of finishing: stay silent, reset the connection, end it early, or send an overload. */
  breaks?: "hang" | "reset" | "end" | "overloaded"
  /** One JSON body in place of a stream. */
  whole?: boolean
  error?: { status: number; type?: string; message?: string; headers?: Record<string, string> }
}

export type Step = string | Reply | ((request) => string | Reply | Promise<string | Reply>)

export const call = (name: string, input: object = {}): Reply => ({ calls: [{ name, input }] })

const sendJson = (response: ServerResponse, status: number, body: object, headers = {}) =>
  void response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body))

const sendError = (
  response: ServerResponse,
  { status, type = "api_error", message = "Scripted error", headers }: NonNullable<Reply["error"]>,
) => sendJson(response, status, { type: "error", error: { type, message } }, headers)

export class ModelServer extends EventEmitter {
  url = ""
  /** Requests that offered tools, and those that did not, such as a request for a summary. */
  readonly requests = []
  readonly summaries = []
  readonly headers = []
  readonly refusals: Array<string> = []
  script: Array<Step> = []
  /** Answers once the script has run out. */
  otherwise: Step = "Done."
  summary: Step = "A summary."
  /** The Models API's list; without one it answers 404. */
  models: Array<object> | undefined
  /** Benchmarks turn off checking and keeping requests. */
  strict = true
  aborted = 0
  #calls = 0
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
  results(): Array<{ text: string; failed: boolean }> {
    return (this.requests.at(-1)?.messages ?? [])
      .flatMap((message) => message.content)
      .filter((block) => block.type === "tool_result")
      .map((block) => ({
        text: block.content.map((part) => part.text ?? `[${part.type}]`).join("\n"),
        failed: block.is_error === true,
      }))
  }

  /** The latest request's messages as one string, to search in. */
  sent() {
    return JSON.stringify(this.requests.at(-1)?.messages)
  }

  async #handle(incoming, response: ServerResponse) {
    const [raw, { pathname }] = [await readText(incoming), new URL(incoming.url, this.url)]
    if (pathname === "/v1/models" && this.models) return sendJson(response, 200, { data: this.models, has_more: false })
    if (pathname !== "/v1/messages")
      return sendError(response, { status: 404, type: "not_found_error", message: "Not found" })

    const arrivedAt = performance.now()
    const request = JSON.parse(raw)
    const [fault] = this.strict ? faultsOf(request) : []
    if (fault)
      return (
        this.refusals.push(fault), sendError(response, { status: 400, type: "invalid_request_error", message: fault })
      )
    const isMain = request.tools?.length > 0
    if (this.strict) {
      const kept = isMain ? this.requests : this.summaries
      kept.push(request)
      this.headers.push(incoming.headers)
    }
    this.emit("request", request, { arrivedAt, bytes: Buffer.byteLength(raw) })

    const step = isMain ? (this.script.shift() ?? this.otherwise) : this.summary
    const given = typeof step === "function" ? await step(request) : step
    const reply = typeof given === "string" ? { text: given } : given
    return reply.error ? sendError(response, reply.error) : this.#answer(request, reply, response)
  }

  async #answer(request, reply: Reply, response: ServerResponse) {
    const deltas = [reply.text ?? []].flat()
    const calls = (reply.calls ?? []).map((use) => ({ id: `toolu_${++this.#calls}`, input: {}, ...use }))
    const stop_reason = reply.stop ?? (calls.length > 0 ? "tool_use" : "end_turn")
    const usage = { input_tokens: reply.inputTokens ?? 100, output_tokens: 5 }
    const message = { id: `msg_${performance.now()}`, type: "message", role: "assistant", model: request.model, usage }
    if (reply.whole || !request.stream) {
      const content = [{ type: "text", text: deltas.join("") }, ...calls.map((use) => ({ type: "tool_use", ...use }))]
      return sendJson(response, 200, { ...message, content, stop_reason })
    }

    response.writeHead(200, { "content-type": "text/event-stream" })
    response.on("close", () => response.writableEnded || (this.aborted++, this.emit("aborted")))
    let index = -1
    const event = (type: string, fields = {}) =>
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`)
    const open = (content_block: object) => event("content_block_start", { index: ++index, content_block })
    const add = (delta: object) => event("content_block_delta", { index, delta })
    const close = () => event("content_block_stop", { index })

    event("message_start", { message: { ...message, content: [] } })
    if (reply.thinking) {
      open({ type: "thinking", thinking: "" })
      add({ type: "thinking_delta", thinking: reply.thinking })
      if (reply.breaks === "hang" && deltas.length === 0) return
      add({ type: "signature_delta", signature: signatureFor(request, request.messages.length, reply.thinking) })
      close()
    }
    if (deltas.length > 0) open({ type: "text", text: "" })
    for (const delta of deltas) {
      const text = typeof delta === "function" ? await delta() : delta
      if (response.destroyed) return
      if (typeof text === "string") add({ type: "text_delta", text })
    }
    if (reply.breaks === "reset") return void response.write("\n", () => response.destroy())
    if (reply.breaks === "overloaded") event("error", { error: { type: "overloaded_error", message: "Overloaded" } })
    if (reply.breaks) return void (reply.breaks === "hang" || response.end())
    if (deltas.length > 0) close()
    for (const { id, name, input, json } of calls) {
      open({ type: "tool_use", id, name, input: {} })
      add({ type: "input_json_delta", partial_json: json ?? JSON.stringify(input) })
      close()
    }
    event("message_delta", { delta: { stop_reason }, usage: { output_tokens: 5 } })
    event("message_stop")
    response.end()
  }
}
