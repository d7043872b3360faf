/** `/mcp`: the state of each MCP server. */
import { Effect } from "effect"
import { bullets, code } from "../../domain/session/markdown.ts"
import { count } from "../../domain/text.ts"
import { type McpServer, McpServers } from "../../services/session/mcp-servers.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { SlashCommand } from "./command.ts"

const stateOf = ({ status }: McpServer): string => {
  const { starting, connection, error = "" } = status()
  if (starting) return "starting"
  if (!connection) return `failed: ${code(error)}`
  const offers = `${count(connection.tools().length, "tool")}, ${count(connection.prompts().length, "prompt")}`
  return connection.isOpen() ? `connected, ${offers}` : `stopped; it starts again at its next call (${offers})`
}

export const mcp: SlashCommand = {
  name: "mcp",
  description: "Show the state of each MCP server",
  run: Effect.fnUntraced(function* () {
    const { settings } = yield* TurnConfig
    const running = (yield* McpServers).all()
    const untrusted = (settings.project?.servers ?? []).filter(
      ({ name }) => !running.some((server) => server.name === name),
    )
    const lines = [
      ...running.map((server) => `${code(server.name)}: ${stateOf(server)}`),
      ...untrusted.map(({ name }) => `${code(name)}: not started, since this project is not trusted`),
    ]
    return { say: bullets(lines) || "This session has no MCP servers." }
  }),
}
