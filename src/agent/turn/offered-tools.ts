/** The tools that a conversation's model may call, and the JSON Schema that it is shown for each. */
import { Effect, Predicate, Schema } from "effect"
import type { ToolDefinition } from "../../domain/model/message.ts"
import { offeredSchema } from "../../domain/model/tool-schema.ts"
import { type OfferedTool, ToolRunner } from "../../services/tool-runner.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { toolsFor } from "../subagents/agent-tools.ts"

/** A server may turn a length into as many repetitions in a grammar, and past this many drop the whole grammar. */
const MAX_STATED_LENGTH = 1000

/** Drops what a generated schema says that the model would assume anyway. The input is still checked against all of it. */
const terse = (key: string, value: unknown): unknown =>
  (key === "additionalProperties" && value === true) ||
  (key === "maxLength" && Predicate.isNumber(value) && value > MAX_STATED_LENGTH) ||
  (Predicate.isNumber(value) && Math.abs(value) === Number.MAX_SAFE_INTEGER)
    ? undefined
    : value

const derive = (input: OfferedTool["input"]): ToolDefinition["input_schema"] => {
  const { schema, definitions } = Schema.toJsonSchemaDocument(input)
  // A class, or any named schema, comes out as a bare `$ref`, but models look for the fields at the top.
  const top = Predicate.isString(schema.$ref) ? definitions[schema.$ref.replace("#/$defs/", "")] : schema
  const whole = Object.keys(definitions).length > 0 ? { ...top, $defs: definitions } : top
  return offeredSchema(JSON.parse(JSON.stringify(whole, terse)))
}

const derivedSchemas = new WeakMap<OfferedTool["input"], ToolDefinition["input_schema"]>()

export const schemaOf = ({ schema, input }: OfferedTool): ToolDefinition["input_schema"] => {
  if (schema) return schema
  const derived = derivedSchemas.get(input) ?? derive(input)
  derivedSchemas.set(input, derived)
  return derived
}

/** By name. */
export const offeredTools: Effect.Effect<
  ReadonlyMap<string, OfferedTool>,
  never,
  ToolRunner | TurnServices
> = Effect.gen(function* () {
  const { parentCall, agent } = yield* Conversation
  const tools = (yield* (yield* ToolRunner).tools).filter((tool) => !(parentCall !== undefined && tool.topLevel))
  return new Map((agent ? toolsFor(agent, tools) : tools).map((tool) => [tool.name, tool]))
})

export const definitionOf = (tool: OfferedTool): ToolDefinition => ({
  name: tool.name,
  description: tool.description,
  input_schema: schemaOf(tool),
})
