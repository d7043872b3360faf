/** The tools of a session's MCP servers. */
import { Effect, Schema } from "effect"
import { restartsNeedAsking, restartWarning } from "../../agent/permissions/restarts.ts"
import { offeredName, qualifiedName, qualifiedServer } from "../../domain/mcp/names.ts"
import { offeredSchema } from "../../domain/model/tool-schema.ts"
import type { Need } from "../../domain/permissions/rules.ts"
import { head, oneLine } from "../../domain/text.ts"
import type { McpTool } from "../../services/mcp.ts"
import { Journal } from "../../services/session/journal.ts"
import type { McpServer } from "../../services/session/mcp-servers.ts"
import { defineTool, type Tool } from "../../services/tool-runner.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { runOnServer } from "./call.ts"
import { findTools } from "./find-tools.ts"

const MAX_DESCRIPTION_CHARS = 4000
const READ_RESOURCE = "read_resource"
const Input = Schema.Record(Schema.String, Schema.Unknown)

/** A server that has died starts again at its next call, and a project's runs what is in the project by then. */
const restartNeeds = Effect.fnUntraced(function* ({
  name,
  status,
}: McpServer): Effect.fn.Return<ReadonlyArray<Need>, never, Journal | TurnConfig> {
  const { settings } = yield* TurnConfig
  const isProjects = settings.project?.servers.some((one) => one.name === name && one.type === "stdio")
  const isHeld = isProjects && !status().connection?.isOpen() && restartsNeedAsking(yield* Journal)
  return isHeld ? [{ _tag: "Place", where: "outside", why: restartWarning(name) }] : []
})

const needsOf = (server: McpServer, tool: string): Effect.Effect<ReadonlyArray<Need>, never, Journal | TurnConfig> =>
  Effect.map(restartNeeds(server), (more) => [
    { _tag: "Use", tool: qualifiedName(server.name, tool), server: qualifiedServer(server.name), free: false },
    ...more,
  ])

const toTool = (server: McpServer, tool: McpTool, name: string): Tool =>
  defineTool({
    name,
    description: head(tool.description, MAX_DESCRIPTION_CHARS).toWellFormed() || tool.name,
    kind: "other",
    readOnly: tool.readOnly,
    input: Input,
    schema: offeredSchema(tool.schema),
    title: () => `${server.name}: ${tool.name}`,
    needs: () => needsOf(server, tool.name),
    run: (input, { started }) => runOnServer(server, started, ({ call }, caller) => call(tool.name, input, caller)),
  })

/** One more tool, for a server that has resources. Rules and questions treat it as they do the server's own. */
const resourceTool = (server: McpServer, name: string): Tool =>
  defineTool({
    name,
    description: `Reads a resource of the MCP server "${server.name}". With no uri, lists them.`,
    kind: "read",
    readOnly: true,
    input: Schema.Struct({ uri: Schema.optionalKey(Schema.String) }),
    title: ({ uri }) => `${server.name}: ${uri ? `read ${oneLine(uri, 200)}` : "list resources"}`,
    needs: () => needsOf(server, READ_RESOURCE),
    run: ({ uri }, { started }) =>
      runOnServer(server, started, ({ resource }, caller) => resource(uri || undefined, caller)),
  })

export const mcpTools = (servers: ReadonlyArray<McpServer>): ReadonlyArray<Tool> => {
  const taken = new Set<string>()
  const named = (server: McpServer, tool: string, make: (name: string) => Tool): ReadonlyArray<Tool> => {
    const name = offeredName(server.name, tool, taken)
    if (taken.has(name)) return []
    taken.add(name)
    return [make(name)]
  }
  const tools = servers.flatMap((server) => {
    const { connection } = server.status()
    return [
      ...(connection?.tools() ?? []).flatMap((tool) => named(server, tool.name, (name) => toTool(server, tool, name))),
      ...(connection?.hasResources() ? named(server, READ_RESOURCE, (name) => resourceTool(server, name)) : []),
    ]
  })
  return tools.length > 0 ? [findTools, ...tools] : []
}
