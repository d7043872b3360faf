import { Array as Arr, Effect, Layer, Predicate, Schema } from "effect"
import { runCall } from "../agent/call.ts"
import { MAX_PARALLEL_CALLS } from "../domain/limits.ts"
import { offeredSchema } from "../domain/mcp.ts"
import type { ToolDefinition } from "../domain/model/message.ts"
import { type PendingCall, type Tool, ToolRunner } from "../services/tool-runner.ts"
import { Turn } from "../services/turn.ts"
import { mcpTools } from "../tools/mcp.ts"

/** Drops what a generated schema says that the model would assume anyway. */
const terse = (key: string, value: unknown): unknown =>
  (key === "additionalProperties" && value === true) ||
  (Predicate.isNumber(value) && Math.abs(value) === Number.MAX_SAFE_INTEGER)
    ? undefined
    : value

const derivedSchemas = new WeakMap<Tool, ToolDefinition["input_schema"]>()

const schemaOf = (tool: Tool): ToolDefinition["input_schema"] => {
  const known = tool.schema ?? derivedSchemas.get(tool)
  if (known) return known
  const { schema, definitions } = Schema.toJsonSchemaDocument(tool.input)
  const whole = Object.keys(definitions).length > 0 ? { ...schema, $defs: definitions } : schema
  const derived = offeredSchema(JSON.parse(JSON.stringify(whole, terse)))
  derivedSchemas.set(tool, derived)
  return derived
}

/** Offers `tools` and those of the session's MCP servers. Of two with one name, the later wins. */
export const toolRunner = (tools: ReadonlyArray<Tool>): Layer.Layer<ToolRunner> => {
  const available = Turn.useSync(({ session, nested }) => {
    const offered = [...tools, ...mcpTools(session.servers.all())].filter((tool) => !(nested && tool.topLevel))
    return new Map(offered.map((tool) => [tool.name, tool]))
  })
  return Layer.succeed(ToolRunner, {
    definitions: Effect.map(available, (all) =>
      [...all.values()].map((tool) => ({
        name: tool.name,
        description: tool.description,
        input_schema: schemaOf(tool),
      })),
    ),
    run: Effect.fnUntraced(function* (calls: ReadonlyArray<PendingCall>) {
      if (!Arr.isReadonlyArrayNonEmpty(calls)) return
      const all = yield* available
      const isReadOnly = ({ name }: { readonly name: string }): boolean => all.get(name)?.readOnly === true
      for (const group of Arr.groupWith(calls, (a, b) => isReadOnly(a) && isReadOnly(b))) {
        const concurrency = Math.min(group.length, MAX_PARALLEL_CALLS)
        yield* Effect.forEach(group, (call) => runCall(all.get(call.name), call), { concurrency, discard: true })
      }
    }),
  })
}

/** For tests: offers only the named tools, each of which touches nothing and gives its canned result. */
export const cannedTools = (results: Readonly<Record<string, string>>): Layer.Layer<ToolRunner> =>
  toolRunner(
    Object.entries(results).map(([name, text]) => ({
      name,
      description: name,
      kind: "other",
      input: Schema.Unknown,
      schema: { type: "object" },
      title: () => name,
      run: () => Effect.succeed({ text }),
    })),
  )
