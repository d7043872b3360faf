/** An agent under evaluation: its command line, and an editor for it that allows whatever it is asked. */
import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { Readable, Writable } from "node:stream"
import { setTimeout as sleep } from "node:timers/promises"
import { client, ndJsonStream, type SessionUpdate, type StopReason } from "@agentclientprotocol/sdk"
import { tail } from "../src/domain/text.ts"
import { signal } from "../src/layers/system/platform.ts"

export interface Agent {
  readonly name: string
  /** For `sh -c`. */
  readonly command: string
}

const EXIT_WAIT_MS = 3000
const MAX_STDERR_CHARS = 100_000

/** `NAME=COMMAND`, a bare command line, or the name of a script in `eval/agents`. */
export const parseAgent = (given: string): Agent => {
  const script = resolve("eval/agents", `${given}.sh`)
  if (existsSync(script)) return { name: given, command: `exec sh '${script.replaceAll("'", "'\\''")}'` }
  // A name in capitals is a variable at the start of a command line.
  const [, name, command] = /^([a-z][\w.-]*)=(.+)$/s.exec(given) ?? []
  return name && command ? { name, command } : { name: given.replace(/[^\w.-]+/g, "-").slice(-40), command: given }
}

export interface RunningAgent {
  /** Opens a session in the agent's folder, and gives the function that runs a turn in it. */
  readonly open: () => Promise<(prompt: string) => Promise<StopReason>>
  /** These three grow as it runs. */
  readonly updates: ReadonlyArray<SessionUpdate>
  readonly questions: ReadonlyArray<unknown>
  readonly stderr: () => string
  readonly stop: () => Promise<void>
}

export const startAgent = ({ command }: Agent, cwd: string, env: NodeJS.ProcessEnv): RunningAgent => {
  const child = spawn("sh", ["-c", command], { cwd, env, detached: true })
  const exited = once(child, "exit")
  const updates: Array<SessionUpdate> = []
  const questions: Array<unknown> = []
  let stderr = ""
  child.stdin.on("error", () => {})
  child.stderr.setEncoding("utf8").on("data", (more: string) => (stderr = tail(stderr + more, MAX_STDERR_CHARS)))

  const { agent } = client({ name: "tandem-eval" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      questions.push(params)
      const allow = params.options.find(({ kind }) => kind === "allow_once")
      return { outcome: allow ? { outcome: "selected", optionId: allow.optionId } : { outcome: "cancelled" } }
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)))

  return {
    updates,
    questions,
    stderr: () => stderr,
    open: async () => {
      await agent.request("initialize", { protocolVersion: 1, clientCapabilities: {} })
      const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] })
      return async (text) =>
        (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })).stopReason
    },
    // Agents start commands in groups of their own, so each first gets the chance to end those itself.
    stop: async () => {
      const { pid } = child
      if (pid === undefined) return
      signal(-pid, "SIGTERM")
      await Promise.race([exited, sleep(EXIT_WAIT_MS, undefined, { ref: false })])
      signal(-pid, "SIGKILL")
      await exited
    },
  }
}
