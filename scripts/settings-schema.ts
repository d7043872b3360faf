/** The JSON Schema of Tandem's settings, made from the Schemas that decode them. */
import { Array as Arr, JsonSchema, Predicate, Schema } from "effect"
import { ServerEntry } from "../src/domain/mcp/servers.ts"
import { described } from "../src/domain/optional-fields.ts"
import { UserFile } from "../src/domain/settings/schema.ts"

const Servers = Schema.Record(Schema.String, ServerEntry.annotate({ identifier: "Server" }))

const Settings = Schema.Struct({
  ...UserFile.fields,
  mcpServers: described(Servers, "MCP servers, by name"),
  servers: described(Servers, "VS Code's name for mcpServers"),
})

const branchesOf = (node: JsonSchema.JsonSchema): ReadonlyArray<JsonSchema.JsonSchema> =>
  Array.isArray(node.anyOf) ? node.anyOf : [node]

/** A key that may be absent or null comes out as a union in a union, with its description where no editor looks. */
const flattened = (_: string, node: unknown): unknown => {
  if (!Predicate.isObject(node) || !Array.isArray(node.anyOf)) return node
  const description = [node, ...branchesOf(node)].find((branch) => branch.description)?.description
  return { ...node, description, anyOf: Arr.dedupe(branchesOf(node).flatMap(branchesOf)) }
}

export const settingsSchema = (): string => {
  const { schema, definitions } = JsonSchema.toDocumentDraft07(
    Schema.toJsonSchemaDocument(Settings, { onExcessProperty: "error" }),
  )
  const whole = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Tandem's settings",
    ...schema,
    definitions,
  }
  return JSON.stringify(whole, flattened)
}
