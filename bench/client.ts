/** The thinnest ACP client that will do, so that what is timed is the agent. It allows whatever it is asked. */
import { EventEmitter, once } from "node:events"
import { createInterface } from "node:readline"
import { WebSocket } from "ws"
import type { Env, Run, Sandbox } from "../test/support/sandbox.ts"

export class Client extends EventEmitter {
  sessionId = ""
  readonly #send: (line: string) => void
  readonly #pending = new Map()
  #nextId = 0

  constructor(send: (line: string) => void) {
    super()
    this.#send = send
  }

  receive(line: string) {
    const { id, method, params, result, error } = line.startsWith("{") ? JSON.parse(line) : {}
    if (method === "session/update") this.emit(params.update.sessionUpdate, params.update)
    else if (method === "session/request_permission") {
      const { optionId } = params.options.find((option) => option.kind === "allow_once")
      this.#write({ id, result: { outcome: { outcome: "selected", optionId } } })
    } else if (method === undefined) {
      this.#pending.get(id)?.[error ? "reject" : "resolve"](error ? new Error(JSON.stringify(error)) : result)
      this.#pending.delete(id)
    }
  }

  #write(message: object) {
    this.#send(JSON.stringify({ jsonrpc: "2.0", ...message }))
  }

  request(method: string, params: object = {}) {
    const id = this.#nextId++
    this.#write({ id, method, params })
    return new Promise<Record<string, never>>((resolve, reject) => this.#pending.set(id, { resolve, reject }))
  }

  initialize() {
    return this.request("initialize", { protocolVersion: 1, clientCapabilities: {} })
  }

  async open(cwd: string, sessionId?: string) {
    const result = await this.request(sessionId ? "session/load" : "session/new", { cwd, mcpServers: [], sessionId })
    this.sessionId = sessionId ?? result.sessionId
  }

  prompt(text = "Go.") {
    return this.request("session/prompt", { sessionId: this.sessionId, prompt: [{ type: "text", text }] })
  }

  cancel() {
    this.#write({ method: "session/cancel", params: { sessionId: this.sessionId } })
  }
}

export type Agent = Client & { readonly process: Run; stop(): Promise<void> }

export const startAgent = async (
  box: Sandbox,
  [command, ...args] = [process.execPath, box.command, "--acp"],
  env: Env = {},
): Promise<Agent> => {
  const child = box.spawn(command, args, env, false)
  const client = new Client((line) => child.stdin.write(`${line}\n`))
  createInterface({ input: child.stdout }).on("line", (line) => client.receive(line))
  const stop = async () => {
    const impatience = setTimeout(() => child.kill("SIGKILL"), 3000)
    child.stdin.end()
    await once(child, "exit")
    clearTimeout(impatience)
  }
  await Promise.race([
    client.initialize(),
    child.ended.then(() => Promise.reject(new Error(`${command} ended: ${child.err}`))),
  ])
  return Object.assign(client, { process: child, stop })
}

export const startSession = async (box: Sandbox, sessionId?: string) => {
  const agent = await startAgent(box)
  await agent.open(box.cwd, sessionId)
  return agent
}

export const dialGateway = async (origin: string, headers: Record<string, string>) => {
  const socket = new WebSocket(`${origin.replace("http", "ws")}/acp`, { headers })
  const client = new Client((line) => socket.send(line))
  await once(
    socket.on("message", (data: Buffer) => client.receive(data.toString())),
    "open",
  )
  await client.initialize()
  return Object.assign(client, { socket })
}
