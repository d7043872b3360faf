/** The tools of a session's MCP servers. */
import { Effect, Schema } from "effect"
import { restartsNeedAsking, restartWarning } from "../agent/permissions/restarts.ts"
import { offeredName, qualifiedName } from "../domain/mcp.ts"
import { offeredSchema } from "../domain/model/tool-schema.ts"
import type { Need } from "../domain/permissions/rules.ts"
import { head } from "../domain/text.ts"
import type { McpTool } from "../services/mcp.ts"
import { Journal } from "../services/session/journal.ts"
import type { McpServer } from "../services/session/mcp-servers.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool, type Tool } from "../services/tool-runner.ts"
import { TurnConfig } from "../services/turn/turn-config.ts"

const MAX_DESCRIPTION_CHARS = 4000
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

const toTool = (server: McpServer, tool: McpTool, name: string): Tool =>
  defineTool({
    name,
    description: head(tool.description, MAX_DESCRIPTION_CHARS).toWellFormed() || tool.name,
    kind: "other",
    readOnly: tool.readOnly,
    input: Input,
    schema: offeredSchema(tool.schema),
    title: () => `${server.name}: ${tool.name}`,
    needs: () =>
      Effect.map(restartNeeds(server), (more) => [
        { _tag: "Use", tool: qualifiedName(server.name, tool.name), free: false },
        ...more,
      ]),
    run: Effect.fnUntraced(function* (input) {
      const { blocks, failed } = yield* server.connect.pipe(
        Effect.flatMap((connection) => connection.call(tool.name, input)),
        Effect.mapError(
          ({ message }) => new ToolError({ message: `The MCP server "${server.name}" failed: ${message}` }),
        ),
      )
      const text = blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n")
      return { failed, text, images: blocks.filter((block) => block.type === "image") }
    }),
  })

export const mcpTools = (servers: ReadonlyArray<McpServer>): ReadonlyArray<Tool> => {
  const taken = new Set<string>()
  return servers.flatMap((server) =>
    (server.status().connection?.tools() ?? []).flatMap((tool) => {
      const name = offeredName(server.name, tool.name, taken)
      if (taken.has(name)) return []
      taken.add(name)
      return [toTool(server, tool, name)]
    }),
  )
}
