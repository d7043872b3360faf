/** The default tool runner: built-in tools, the embedder's, and those of the session's MCP servers. */
import { Context, Effect, Layer, Schema, type Scope } from "effect"
import type { Need } from "../domain/permissions/rules.ts"
import { McpServers } from "../services/session/mcp-servers.ts"
import { ToolError } from "../services/tool-error.ts"
import { type AgentServices, type OfferedTool, type Tool, ToolRunner } from "../services/tool-runner.ts"
import type { TurnServices } from "../services/turn/turn-services.ts"
import { type BuiltInToolName, builtInTools } from "../tools/index.ts"
import { mcpTools } from "../tools/mcp/server-tools.ts"

export interface ToolOptions {
  /** Offered beside the built-in tools. One with a built-in's name replaces it. */
  readonly tools?: ReadonlyArray<Tool<unknown, unknown>>
  /** The built-in tools to offer; by default all. */
  readonly builtIn?: ReadonlyArray<BuiltInToolName>
}

type NeedsOf<T> = T extends Tool<unknown, infer R> ? R : never

/** The services that the tools in some options need, less those that Tandem gives every call. */
export type ToolNeeds<Options> = Options extends { readonly tools?: ReadonlyArray<infer T> | undefined }
  ? Exclude<NeedsOf<T>, AgentServices | Scope.Scope | TurnServices>
  : never

const NO_NEEDS = (): Effect.Effect<ReadonlyArray<Need>> => Effect.succeed([])

const BUILT_IN: ReadonlySet<unknown> = new Set(Object.values(builtInTools))
const isBuiltIn = (tool: unknown): tool is Tool => BUILT_IN.has(tool)

const make = Effect.fnUntraced(function* <R>(given: ReadonlyArray<Tool<unknown, R>>) {
  const provided = yield* Effect.context<R>()
  const own = given.map((tool): OfferedTool => ({ needs: NO_NEEDS, ...tool }))
  const fromServers = McpServers.useSync(({ all }) => mcpTools(all()))
  return ToolRunner.of({
    tools: Effect.map(fromServers, (more) => [...own, ...more]),
    run: Effect.fnUntraced(function* (call) {
      const tool = [...given, ...(yield* fromServers)].findLast(({ name }) => name === call.name)
      if (!tool) return yield* new ToolError({ message: `The tool ${call.name} is no longer offered.` })
      if (isBuiltIn(tool)) return yield* tool.run(call.input, call)
      // The layer's services fill in for those that the turn lacks, so a tool keeps the span and logger of its prompt.
      return yield* Effect.updateContext(
        tool.run(call.input, call),
        (current: Context.Context<AgentServices | Scope.Scope | TurnServices>) => Context.merge(provided, current),
      )
    }),
  })
})

export function toolRunner<const Options extends ToolOptions = {}>(
  options?: Options,
): Layer.Layer<ToolRunner, never, ToolNeeds<Options>>
export function toolRunner({ tools = [], builtIn }: ToolOptions = {}): Layer.Layer<ToolRunner, never, unknown> {
  const chosen = Object.entries(builtInTools).filter(([name]) => builtIn?.some((wanted) => wanted === name) ?? true)
  return Layer.effect(ToolRunner, make([...chosen.map(([, tool]) => tool), ...tools]))
}

/** For tests: offers only the named tools, each of which touches nothing and gives its canned result. */
export const cannedTools = (results: Readonly<Record<string, string>>): Layer.Layer<ToolRunner> =>
  toolRunner({
    builtIn: [],
    tools: Object.entries(results).map(([name, text]): Tool => ({
      name,
      description: name,
      kind: "other",
      input: Schema.Unknown,
      schema: { type: "object" },
      title: () => name,
      run: () => Effect.succeed({ text }),
    })),
  })
