/** Brings in MCP tools that were held back for their number. */
import { Effect, Schema } from "effect"
import { contextWindow } from "../../agent/model/context-size.ts"
import { definitionOf, offeredTools } from "../../agent/turn/offered-tools.ts"
import { isMcpTool } from "../../domain/mcp/names.ts"
import { FIND_TOOLS, fittingTools, searchTools } from "../../domain/model/tool-search.ts"
import { listed, oneLine } from "../../domain/text.ts"
import { defineTool, type Tool } from "../../services/tool-runner.ts"
import { record } from "../../services/turn/conversation.ts"
import { text } from "../parameters.ts"

const MAX_FOUND = 8
const MAX_OTHERS_CHARS = 1000

export const findTools: Tool = defineTool({
  name: FIND_TOOLS,
  description: "Finds tools of the MCP servers, and adds them to yours. Ask for all that the task needs at once.",
  kind: "search",
  readOnly: true,
  input: Schema.Struct({ query: text("Keywords for what you need done, or exact names") }),
  title: ({ query }) => `Find tools: ${query}`,
  needs: () => Effect.succeed([]),
  run: Effect.fnUntraced(function* ({ query }) {
    const all = [...(yield* offeredTools).values()].filter(({ name }) => isMcpTool(name)).map(definitionOf)
    const matches = searchTools(all, query)
    if (matches.length === 0) return { text: `None of the ${all.length} tools matches. Try other words.` }
    const found = fittingTools(matches.slice(0, MAX_FOUND), yield* contextWindow)
    yield* record({ _tag: "ToolsFound", names: found.map(({ name }) => name).toReversed() })
    const lines = found.map(({ name, description }) => `${name}: ${oneLine(description, 100)}`)
    const others = matches.slice(found.length).map(({ name }) => name)
    const more = others.length > 0 ? [`Other matches, not added: ${listed(others, MAX_OTHERS_CHARS)}.`] : []
    return { text: ["You can now call these:", ...lines, ...more].join("\n") }
  }),
})
