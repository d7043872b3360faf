/** The command with nothing between a test and its stdio, for what a well-behaved client cannot send. */
import { once } from "node:events"
import type { Env, Sandbox } from "./sandbox.ts"

export const request = (id: unknown, method: string, params: unknown = {}) => ({ jsonrpc: "2.0", id, method, params })

export const openWire = (box: Sandbox, env: Env = {}) => {
  const agent = box.run(["--acp", "--yes"], env)
  /** Throws if any line is not JSON. */
  const messages = () =>
    agent.out
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
  const send = (...lines: Array<string | object>) =>
    agent.stdin.write(lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join(""))
  const replies = () => messages().filter((message) => !message.method)
  const reply = async (id: unknown) => {
    while (!replies().some((message) => message.id === id)) await once(agent.stdout, "data")
    return replies().find((message) => message.id === id)
  }
  let asked = 0
  const ask = (method: string, params: unknown = {}) => {
    send(request(`ask ${++asked}`, method, params))
    return reply(`ask ${asked}`)
  }
  const initialize = () => ask("initialize", { protocolVersion: 1 })
  /** Opens a session, and gives the params of a prompt in it. */
  const start = async () => {
    await initialize()
    const { sessionId } = (await ask("session/new", { cwd: box.cwd, mcpServers: [] })).result
    return { sessionId, prompt: [{ type: "text", text: "Go." }] }
  }
  return { agent, messages, replies, send, reply, ask, initialize, start }
}
