/** `/mcp`: the state of each MCP server, and signing in to one or out of it. */
import { Effect } from "effect"
import { MCP_FIRST_WAIT_MS } from "../../domain/limits.ts"
import { bullets, code } from "../../domain/markdown/format.ts"
import { count } from "../../domain/text.ts"
import { Mcp, McpError } from "../../services/mcp.ts"
import { type McpServer, McpServers } from "../../services/session/mcp-servers.ts"
import type { Grants } from "../../services/settings.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { SlashCommand } from "./command.ts"
import { signInFromFrontEnd } from "./mcp-login.ts"

const stateOf = ({ status }: McpServer): string => {
  const { starting, connection, error = "" } = status()
  if (starting) return "starting"
  if (!connection) return `failed: ${code(error)}`
  const offers = `${count(connection.tools().length, "tool")}, ${count(connection.prompts().length, "prompt")}`
  return connection.isOpen() ? `connected, ${offers}` : `stopped; it starts again at its next call (${offers})`
}

const overview = Effect.gen(function* () {
  const { settings } = yield* TurnConfig
  const running = (yield* McpServers).all()
  const untrusted = (grants: Grants | undefined, why: string): ReadonlyArray<string> =>
    (grants?.servers ?? [])
      .filter(({ name }) => !running.some((server) => server.name === name))
      .map(({ name }) => `${code(name)}: not started, since ${why}`)
  const lines = [
    ...running.map((server) => `${code(server.name)}: ${stateOf(server)}`),
    ...untrusted(settings.claude, "your Claude Code settings are not trusted"),
    ...untrusted(settings.project, "this project is not trusted"),
  ]
  return bullets(lines) || "This session has no MCP servers."
})

const changeLogin = Effect.fnUntraced(function* (verb: string, name: string) {
  const server = (yield* McpServers).all().find((one) => one.name === name)
  if (!server) {
    const problem = name === "" ? "Name a server." : `No server named ${code(name)} is running.`
    return yield* new McpError({ message: `${problem}\n\n${yield* overview}` })
  }
  const { config } = server
  if (config.type === "stdio")
    return yield* new McpError({ message: `${code(name)} is a program, and has no sign-in.` })
  if (verb === "login") yield* signInFromFrontEnd(config)
  else if (!(yield* (yield* Mcp).signOut(config))) return `You are not signed in to ${code(name)}.`
  yield* Effect.ignore(Effect.timeout(server.restart, MCP_FIRST_WAIT_MS))
  return verb === "login" ? `Signed in. ${code(name)}: ${stateOf(server)}` : `Signed out of ${code(name)}.`
})

export const mcp: SlashCommand = {
  name: "mcp",
  description: "Show the state of each MCP server, or sign in to one",
  hint: "[login NAME | logout NAME]",
  accepts: /^log(in|out)(\s|$)/,
  run: Effect.fnUntraced(function* (args) {
    const [, verb, name = ""] = /^(\S+)\s*([^]*)$/.exec(args) ?? []
    return { say: yield* verb ? changeLogin(verb, name) : overview }
  }),
}
