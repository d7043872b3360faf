/** What takes the room in a model's window. */
import { isMcpTool, serverOf } from "../mcp/names.ts"
import { type Block, isThinking, reminder, textBlock } from "../model/message.ts"
import { grouped } from "../text.ts"
import { estimate, estimateJson, messagesOf, type Transcript } from "./transcript.ts"

export interface ContextPart {
  readonly what: string
  readonly tokens: number
}

/** What is sent however short the history is: the system prompt, the tools and the facts. */
export const fixedTokens = ({ prefix, facts }: Transcript): number =>
  estimateJson(prefix) + estimate([...facts.values()].map(reminder))

/** The largest first. They are estimates, scaled to add up to the size that was last measured. */
export const contextParts = (transcript: Transcript): ReadonlyArray<ContextPart> => {
  const { prefix, facts, tokens } = transcript
  const sizes = new Map<string, number>()
  const add = (what: string, size: number): void => void sizes.set(what, (sizes.get(what) ?? 0) + size)
  const told = new Set([...facts.values()].map((text) => reminder(text).text))
  const kindOf = (block: Block, role: string): string => {
    if (block.type === "tool_result") return "Tool results"
    if (block.type === "tool_use") return "Tool calls"
    if (isThinking(block)) return "Thinking"
    if (role === "assistant") return "Replies"
    return block.type === "text" && told.has(block.text) ? "Instructions and project facts" : "Prompts and attachments"
  }

  if (prefix) add("System prompt", estimate([textBlock(prefix.system)]))
  for (const tool of prefix?.tools ?? [])
    add(isMcpTool(tool.name) ? `Tools of the MCP server ${serverOf(tool.name)}` : "Tools", estimateJson(tool))
  for (const { role, content } of messagesOf(transcript))
    for (const block of content) add(kindOf(block, role), estimate([block]))

  const total = [...sizes.values()].reduce((sum, size) => sum + size, 0)
  return [...sizes]
    .map(([what, size]) => ({ what, tokens: Math.round((size * Math.max(tokens, 1)) / total) }))
    .toSorted((a, b) => b.tokens - a.tokens)
}

/** A sentence on the three largest parts. */
export const whatFills = (transcript: Transcript): string => {
  const largest = contextParts(transcript)
    .slice(0, 3)
    .map(({ what, tokens }) => `${what}: ${grouped(tokens)}`)
  return `What fills the context window most, in tokens: ${largest.join("; ")}.`
}
