/** The default tool runner: built-in tools, the embedder's, and those of the session's MCP servers. */
import { Context, Effect, Layer, Schema, type Scope } from "effect"
import type { Need } from "../domain/permissions/rules.ts"
import { McpServers } from "../services/session/mcp-servers.ts"
import { ToolError } from "../services/tool-error.ts"
import { type AgentServices, type OfferedTool, type Tool, ToolRunner } from "../services/tool-runner.ts"
import type { TurnServices } from "../services/turn/turn-services.ts"
import type { BuiltInToolName } from "../tools/index.ts"
import { once } from "./once.ts"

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

/** A session opens without the tools' code, so that is loaded at the first turn. */
const make = Effect.fnUntraced(function* <R>(given: ReadonlyArray<Tool<unknown, R>>, wanted: ToolOptions["builtIn"]) {
  const provided = yield* Effect.context<R>()
  const loaded = yield* once(
    Effect.map(
      Effect.promise(() => import("../tools/index.ts")),
      ({ builtInTools, mcpTools }) => {
        const builtIn = Object.entries<Tool>(builtInTools).flatMap(([name, tool]) =>
          (wanted?.some((one) => one === name) ?? true) ? [tool] : [],
        )
        return {
          builtIn,
          offered: [...builtIn, ...given].map((tool): OfferedTool => ({ needs: NO_NEEDS, ...tool })),
          fromServers: McpServers.useSync(({ all }) => mcpTools(all())),
        }
      },
    ),
  )
  return ToolRunner.of({
    tools: Effect.flatMap(loaded, ({ offered, fromServers }) =>
      Effect.map(fromServers, (more) => [...offered, ...more]),
    ),
    run: Effect.fnUntraced(function* (call) {
      const { builtIn, fromServers } = yield* loaded
      const isCalled = ({ name }: { readonly name: string }): boolean => name === call.name
      const added = [...given, ...(yield* fromServers)].findLast(isCalled)
      // The layer's services fill in for those that the turn lacks, so a tool keeps the span and logger of its prompt.
      if (added)
        return yield* Effect.updateContext(
          added.run(call.input, call),
          (current: Context.Context<AgentServices | Scope.Scope | TurnServices>) => Context.merge(provided, current),
        )
      const tool = builtIn.find(isCalled)
      return yield* (
        tool?.run(call.input, call) ?? new ToolError({ message: `The tool ${call.name} is no longer offered.` })
      )
    }),
  })
})

export function toolRunner<const Options extends ToolOptions = {}>(
  options?: Options,
): Layer.Layer<ToolRunner, never, ToolNeeds<Options>>
export function toolRunner({ tools = [], builtIn }: ToolOptions = {}): Layer.Layer<ToolRunner, never, unknown> {
  return Layer.effect(ToolRunner, make(tools, builtIn))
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
