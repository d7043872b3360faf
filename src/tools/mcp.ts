/** The tools of a session's MCP servers. */
import { Effect, Schema } from "effect"
import { offeredName, offeredSchema, qualifiedName } from "../domain/mcp.ts"
import { head } from "../domain/text.ts"
import type { McpTool } from "../services/mcp.ts"
import type { McpServer } from "../services/session/mcp-servers.ts"
import { ToolError } from "../services/tool-error.ts"
import { defineTool, type Tool } from "../services/tool-runner.ts"

const MAX_DESCRIPTION_CHARS = 4000
const Input = Schema.Record(Schema.String, Schema.Unknown)

const toTool = (server: McpServer, tool: McpTool, name: string): Tool =>
  defineTool({
    name,
    description: head(tool.description, MAX_DESCRIPTION_CHARS).toWellFormed() || tool.name,
    kind: "other",
    readOnly: tool.readOnly,
    input: Input,
    schema: offeredSchema(tool.schema),
    title: () => `${server.name}: ${tool.name}`,
    needs: () => Effect.succeed([{ _tag: "Use", tool: qualifiedName(server.name, tool.name), free: false }]),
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
