/** The names of a server's tools and links, which must not clash with another server's. */
import { digest } from "../digest.ts"

/** An elicitation's id as front ends know it. Two servers may give the same one. */
export const linkId = (server: string, id: string): string => `${server}/${id}`

const MAX_NAME = 64

/** The name that rules know a server by. It holds no second `__`, but may end in one `_`. */
export const qualifiedServer = (server: string): string =>
  `mcp__${server.replace(/[^\w-]/g, "_").replace(/_{2,}/g, "_")}`

/** The name that rules know a server's tool by. */
export const qualifiedName = (server: string, tool: string): string =>
  `${qualifiedServer(server)}__${tool.replace(/[^\w-]/g, "_")}`

export const isMcpTool = (name: string): boolean => name.startsWith("mcp__")

/** The server's part of a tool's name. */
export const serverOf = (name: string): string => name.split("__", 2)[1] ?? ""

/** The name that the model calls it by: the qualified one where that is short enough and not `taken`. */
export const offeredName = (server: string, tool: string, taken: ReadonlySet<string>): string => {
  const name = qualifiedName(server, tool)
  if (name.length <= MAX_NAME && !taken.has(name)) return name
  return `${name.slice(0, MAX_NAME - 9)}_${digest(`${server}\0${tool}`).slice(0, 8)}`
}
