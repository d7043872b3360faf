/** What a server offers, with all of its pages, even if it gives cursors in a circle. */
import type { Client } from "@modelcontextprotocol/sdk/client/index.js"
import * as Sdk from "@modelcontextprotocol/sdk/types.js"
import { Schema } from "effect"
import { toJson } from "../../domain/json.ts"
import { lenient, maybe } from "../../domain/optional-fields.ts"
import type { McpPrompt, McpTool } from "../../services/mcp.ts"
import { describeResource } from "./content.ts"

const MAX_PAGES = 1000

const allPages = async <A>(
  page: (cursor?: string) => Promise<readonly [ReadonlyArray<A>, string | undefined]>,
): Promise<Array<A>> => {
  const items: Array<A> = []
  const cursors = new Set<string | undefined>()
  for (let cursor: string | undefined; !cursors.has(cursor) && cursors.size < MAX_PAGES;) {
    cursors.add(cursor)
    const [found, next] = await page(cursor)
    items.push(...found)
    cursor = next
  }
  return items
}

/** The SDK's own reading would refuse a whole list for one tool with an odd schema. */
const ToolPage = Schema.Struct({
  nextCursor: maybe(Schema.String),
  tools: Schema.Array(
    Schema.Struct({
      name: Schema.String,
      description: maybe(Schema.String),
      inputSchema: Schema.optional(Schema.Unknown),
      annotations: maybe(Schema.Struct({ readOnlyHint: Schema.optional(Schema.Unknown) })),
      execution: lenient(Schema.Struct({ taskSupport: Schema.String })),
    }),
  ),
})

export const listTools = (client: Client): Promise<ReadonlyArray<McpTool>> =>
  allPages(async (cursor) => {
    const page = Schema.decodeUnknownSync(ToolPage)(
      await client.request({ method: "tools/list", params: { cursor } }, Sdk.ResultSchema),
    )
    // A tool that runs only as a task would refuse every call.
    const callable = page.tools.filter(({ execution }) => execution?.taskSupport !== "required")
    const tools = callable.map(({ name, description, inputSchema, annotations }) => ({
      name,
      description: description ?? "",
      schema: toJson(inputSchema),
      readOnly: annotations?.readOnlyHint === true,
    }))
    return [tools, page.nextCursor ?? undefined]
  })

export const listPrompts = (client: Client): Promise<ReadonlyArray<McpPrompt>> =>
  allPages(async (cursor) => {
    const page = await client.listPrompts({ cursor })
    const prompts = page.prompts.map(({ name, description = "", arguments: parameters = [] }) => ({
      name,
      description,
      parameters: parameters.map((parameter) => parameter.name),
    }))
    return [prompts, page.nextCursor]
  })

/** Many servers declare resources and have none. The first pages are enough to tell. */
export const hasAnyResource = async (client: Client): Promise<boolean> =>
  (await client.listResources().then(
    ({ resources }) => resources.length > 0,
    () => false,
  )) ||
  client.listResourceTemplates().then(
    ({ resourceTemplates }) => resourceTemplates.length > 0,
    () => false,
  )

/** A server may have only one of the two lists. */
const noneIfUnknown = (error: unknown): Array<string> => {
  if (error instanceof Sdk.McpError && error.code === Number(Sdk.ErrorCode.MethodNotFound)) return []
  throw error
}

/** A line for each resource and each template. */
export const listResources = async (client: Client, signal: AbortSignal): Promise<string> => {
  const resources = await allPages(async (cursor) => {
    const page = await client.listResources({ cursor }, { signal })
    return [page.resources.map(describeResource), page.nextCursor]
  }).catch(noneIfUnknown)
  const templates = await allPages(async (cursor) => {
    const page = await client.listResourceTemplates({ cursor }, { signal })
    return [page.resourceTemplates.map((one) => describeResource({ ...one, uri: one.uriTemplate })), page.nextCursor]
  }).catch(noneIfUnknown)
  const lines = [...resources, ...(templates.length > 0 ? ["Templates:", ...templates] : [])]
  return lines.join("\n") || "The server lists no resources."
}
