/** The JSON Schema that the model is shown for a tool's input. */
import { Predicate, Schema } from "effect"
import { offeredSchema } from "../../domain/mcp.ts"
import type { ToolDefinition } from "../../domain/model/message.ts"
import type { Tool } from "../../services/tool-runner.ts"

/** Drops what a generated schema says that the model would assume anyway. */
const terse = (key: string, value: unknown): unknown =>
  (key === "additionalProperties" && value === true) ||
  (Predicate.isNumber(value) && Math.abs(value) === Number.MAX_SAFE_INTEGER)
    ? undefined
    : value

const derivedSchemas = new WeakMap<Tool, ToolDefinition["input_schema"]>()

export const schemaOf = (tool: Tool): ToolDefinition["input_schema"] => {
  const known = tool.schema ?? derivedSchemas.get(tool)
  if (known) return known
  const { schema, definitions } = Schema.toJsonSchemaDocument(tool.input)
  const whole = Object.keys(definitions).length > 0 ? { ...schema, $defs: definitions } : schema
  const derived = offeredSchema(JSON.parse(JSON.stringify(whole, terse)))
  derivedSchemas.set(tool, derived)
  return derived
}
