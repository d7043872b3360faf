import { Array as Arr, Effect, Layer, Schema } from "effect"
import { runCall } from "../agent/turn/call.ts"
import { schemaOf } from "../agent/turn/tool-schema.ts"
import { MAX_PARALLEL_CALLS } from "../domain/limits.ts"
import { type PendingCall, type Tool, ToolRunner } from "../services/tool-runner.ts"
import { Turn } from "../services/turn.ts"
import { mcpTools } from "../tools/mcp.ts"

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
        yield* Effect.forEach(group, (call) => runCall(all, call), { concurrency, discard: true })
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
