/** What the model is told of the MCP servers: their instructions, and the names of the tools that it has to search for. */
import { Array as Arr, Effect } from "effect"
import { MAX_MCP_INSTRUCTIONS_CHARS } from "../../domain/limits.ts"
import { serverOf } from "../../domain/mcp/names.ts"
import { FIND_TOOLS } from "../../domain/model/tool-search.ts"
import { clip, listed } from "../../domain/text.ts"
import { McpServers } from "../../services/session/mcp-servers.ts"
import { type Fact, quotable } from "./fact.ts"

/** For the names of all the servers' tools together. */
const MAX_NAMES_CHARS = 3000

const describeOnDemand = (names: ReadonlyArray<string>): string => {
  const servers = Object.entries(Arr.groupBy(names, serverOf))
  const lines = servers.map(([server, tools]) => {
    const own = tools.map((name) => name.replace(`mcp__${server}__`, ""))
    return `- ${server}: ${listed(own, MAX_NAMES_CHARS / servers.length)}`
  })
  return `These MCP servers have too many tools to show you. Call ${FIND_TOOLS} to get the ones you need.\n${lines.join("\n")}`
}

export const serverFacts = (onDemand: ReadonlyArray<string>): Effect.Effect<ReadonlyArray<Fact>, never, McpServers> =>
  McpServers.useSync(({ all }) => [
    ...all().flatMap(({ name, status }) => {
      const instructions = status().connection?.instructions
      if (!instructions) return []
      const text = `The MCP server "${name}" says this of how to use it:\n${clip(instructions, MAX_MCP_INSTRUCTIONS_CHARS)}`
      return [{ topic: `mcp ${name}`, text: quotable(text) }]
    }),
    {
      topic: "tools on demand",
      text: onDemand.length > 0 ? describeOnDemand(onDemand) : "",
      retraction: "You now have all the MCP tools that there are.",
    },
  ])
