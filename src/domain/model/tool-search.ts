/** MCP tools whose definitions would crowd the window are held back, and join as the model searches for them. */
import { MCP_TOOLS_SHARE } from "../limits.ts"
import { isMcpTool } from "../mcp/names.ts"
import { CHARS_PER_TOKEN, estimateJson } from "../transcript/transcript.ts"
import type { ToolDefinition } from "./message.ts"

export const FIND_TOOLS = "find_tools"

/** A schema never changes, and is weighed at every step. */
const weighed = new WeakMap<object, number>()

const tokensOf = ({ name, description, input_schema: schema }: ToolDefinition): number => {
  const size = weighed.get(schema) ?? estimateJson({ name, description: "", input_schema: schema })
  weighed.set(schema, size)
  return size + description.length / CHARS_PER_TOKEN
}

/** The first of these that fit in the tools' share of the window, and at least one. */
export const fittingTools = (tools: ReadonlyArray<ToolDefinition>, window: number): ReadonlyArray<ToolDefinition> => {
  let room = MCP_TOOLS_SHARE * window
  return tools.filter((tool, index) => (room -= tokensOf(tool)) >= 0 || index === 0)
}

export interface Offer {
  readonly shown: ReadonlyArray<ToolDefinition>
  /** The names of all the MCP tools, if they have to be searched for. Else none. */
  readonly onDemand: ReadonlyArray<string>
}

/** `found` names the tools that searches have brought, the latest last. The oldest give way when they do not all fit. */
export const offerOf = (all: ReadonlyArray<ToolDefinition>, found: ReadonlyArray<string>, window: number): Offer => {
  const fromServers = all.filter(({ name }) => isMcpTool(name))
  const size = fromServers.reduce((sum, tool) => sum + tokensOf(tool), 0)
  if (size <= MCP_TOOLS_SHARE * window || !all.some(({ name }) => name === FIND_TOOLS))
    return { shown: all.filter(({ name }) => name !== FIND_TOOLS), onDemand: [] }
  const wanted = found.toReversed().flatMap((name) => fromServers.filter((tool) => tool.name === name))
  const loaded = new Set(fittingTools(wanted, window))
  return {
    shown: all.filter((tool) => !isMcpTool(tool.name) || loaded.has(tool)),
    onDemand: fromServers.map(({ name }) => name),
  }
}

/** In lower case and the singular, so that `listIssues` and "list an issue" meet. */
const wordsOf = (text: string): ReadonlyArray<string> =>
  text
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .map((word) => word.replace(/(?<=...)(ies|s|y)$/, ""))

const NAME_WEIGHT = 3

/** The best first. Tools that the query names exactly are the whole answer. Otherwise rare words count the most. */
export const searchTools = (tools: ReadonlyArray<ToolDefinition>, query: string): ReadonlyArray<ToolDefinition> => {
  const asked = query.match(/[\w-]+/g) ?? []
  const isName = (word: string, { name }: ToolDefinition): boolean => name === word || name.endsWith(`__${word}`)
  if (asked.length > 0 && asked.every((word) => tools.some((tool) => isName(word, tool))))
    return tools.filter((tool) => asked.some((word) => isName(word, tool)))

  const indexed = tools.map((tool) => {
    const name = wordsOf(tool.name)
    const rest = `${tool.description} ${Object.keys(tool.input_schema.properties ?? {}).join(" ")}`
    return { tool, name: new Set(name), rest: new Set(wordsOf(rest)), text: rest.toLowerCase(), score: 0 }
  })
  for (const word of new Set(wordsOf(query))) {
    // Chinese and Japanese have no spaces between their words.
    const isIn = ({ rest, text }: (typeof indexed)[number]): boolean =>
      rest.has(word) || (/\P{ASCII}/u.test(word) && text.includes(word))
    const having = indexed.filter((entry) => entry.name.has(word) || isIn(entry))
    const rarity = Math.log(1 + tools.length / having.length)
    for (const entry of having) entry.score += rarity * (entry.name.has(word) ? NAME_WEIGHT : 1)
  }
  return indexed
    .filter(({ score }) => score > 0)
    .toSorted((a, b) => b.score - a.score)
    .map(({ tool }) => tool)
}
