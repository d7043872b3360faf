/** An editor, played by the official ACP client. It records all that it is sent, and checks it against the schema. */
import { EventEmitter, once } from "node:events"
import { client, type Stream } from "@agentclientprotocol/sdk"
import { schemaFault } from "./acp-schema.ts"

export const select = (optionId: string) => () => ({ outcome: { outcome: "selected", optionId } })
export const never = () => new Promise<never>(() => {})

export class Editor extends EventEmitter {
  /** Every message from the agent, in order. */
  readonly messages = []
  readonly faults: Array<string> = []
  /** Answers to the agent's requests by method. Each gets the params and a signal that fires on withdrawal. */
  readonly answers: Record<string, (params, signal: AbortSignal) => unknown> = {
    "session/request_permission": select("allow"),
  }
  readonly connection
  sessionId = ""
  /** The results of `initialize`, and of the request that opened the session. */
  info
  session

  constructor(stream: Stream) {
    super()
    const record = (message) => {
      this.messages.push(message)
      const fault =
        message.method && schemaFault(message.method, "id" in message ? "Request" : "Notification", message.params)
      if (fault) this.faults.push(fault)
      this.emit("message", message)
      return message
    }
    const readable = stream.readable.pipeThrough(
      new TransformStream({ transform: (message, next) => next.enqueue(record(message)) }),
    )
    this.connection = client({ name: "tandem-tests" })
      .onRequest("*", ({ method, params, signal }) => {
        if (!this.answers[method]) this.faults.push(`${method} was not offered`)
        return this.answers[method](params, signal)
      })
      .onNotification("*", () => {})
      .connect({ readable, writable: stream.writable })
  }

  /** Rejects with the agent's error, which has `code`, `message` and `data`. */
  async request(method: string, params: object = {}, options?: object) {
    const result = await this.connection.agent.request(method, params, options)
    const fault = schemaFault(method, "Response", result)
    if (fault) this.faults.push(fault)
    return result
  }

  async initialize(clientCapabilities: object = {}, name?: string) {
    const clientInfo = name && { name, version: "1" }
    return (this.info = await this.request("initialize", { protocolVersion: 1, clientCapabilities, clientInfo }))
  }

  /** Opens a session and makes it the current one. */
  async open(params: { cwd: string; sessionId?: string }, method = params.sessionId ? "session/load" : "session/new") {
    this.session = await this.request(method, { mcpServers: [], ...params })
    this.sessionId = this.session.sessionId ?? params.sessionId
    return this.session
  }

  /** A request in the current session. */
  send(method: string, params: object = {}, options?: object) {
    return this.request(method, { sessionId: this.sessionId, ...params }, options)
  }

  /** Runs a turn, and gives its stop reason. */
  async prompt(prompt: string | Array<object> = "Go.") {
    return (
      await this.send("session/prompt", {
        prompt: typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt,
      })
    ).stopReason
  }

  cancel() {
    return this.connection.agent.notify("session/cancel", { sessionId: this.sessionId })
  }

  /** Waits, message by message, until `check` gives something. */
  async until<A>(check: () => A) {
    while (!check()) await once(this, "message")
    return check()
  }

  received(method: string) {
    return this.messages.filter((message) => message.method === method).map((message) => message.params)
  }

  questions() {
    return this.received("session/request_permission")
  }

  updates(kind?: string) {
    return this.received("session/update")
      .map((params) => params.update)
      .filter((update) => (kind ?? update.sessionUpdate) === update.sessionUpdate)
  }

  text(kind = "agent_message_chunk"): string {
    return this.updates(kind)
      .map((update) => update.content.text ?? "")
      .join("")
  }

  /** Each tool call's card, with all of its updates applied. */
  cards() {
    const cards = new Map()
    for (const update of this.updates().filter(({ toolCallId }) => toolCallId)) {
      cards.set(update.toolCallId, { ...cards.get(update.toolCallId), ...update })
    }
    return [...cards.values()]
  }
}
