/** Starts, restarts and stops a session's MCP servers, each in a scope of its own. */
import { Effect, Exit, Fiber, Layer, Predicate, Record, Scope } from "effect"
import { MCP_FIRST_WAIT_MS } from "../../domain/limits.ts"
import type { McpServerConfig } from "../../domain/mcp.ts"
import { Credentials } from "../../services/credentials.ts"
import { Mcp, type McpConnection, McpError } from "../../services/mcp.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { type McpServer, McpServers } from "../../services/session/mcp-servers.ts"

interface Member extends McpServer {
  readonly scope: Scope.Closeable
  readonly config: string
}

const make = Effect.gen(function* () {
  const { cwd } = yield* CurrentSession
  const credentials = yield* Credentials
  const journal = yield* Journal
  const mcp = yield* Mcp
  const parent = yield* Scope.fork(yield* Effect.scope, "parallel")
  const members = new Map<string, Member>()
  let unawaited: Array<Fiber.Fiber<unknown, McpError>> = []

  const withSpareKeys = Effect.fnUntraced(function* (config: McpServerConfig) {
    if (config.type !== "stdio") return config
    const keys = Record.filter(yield* credentials.variablesFor(journal.state().options.model), Predicate.isString)
    return { ...config, env: { ...keys, ...config.env } }
  })

  const member = (config: McpServerConfig): Member => {
    const scope = Scope.forkUnsafe(parent)
    let status: ReturnType<McpServer["status"]> = { starting: true }
    let attempt: Fiber.Fiber<McpConnection, McpError> | undefined
    let running: Scope.Closeable | undefined

    const start = Effect.gen(function* () {
      if (running) yield* Scope.close(running, Exit.void)
      const own = yield* Scope.fork(scope)
      running = own
      return yield* mcp.connect(yield* withSpareKeys(config), cwd).pipe(
        Scope.provide(own),
        Effect.tapError(() => Scope.close(own, Exit.void)),
      )
    }).pipe(
      Effect.tap((connection) => Effect.sync(() => (status = { starting: false, connection }))),
      Effect.tapError(({ message }) => Effect.sync(() => (status = { ...status, starting: false, error: message }))),
      Effect.ensuring(Effect.sync(() => (attempt = undefined))),
    )

    // The attempt belongs to the server, so a cancelled call does not abandon it halfway.
    const connect = Effect.gen(function* () {
      if (status.connection?.isOpen()) return status.connection
      attempt ??= yield* Effect.forkIn(start, scope)
      const exit = yield* Fiber.await(attempt)
      return yield* Exit.hasInterrupts(exit) ? new McpError({ message: "the server was stopped" }) : exit
    })
    return { name: config.name, scope, config: JSON.stringify(config), status: () => status, connect }
  }

  const replace = Effect.fnUntraced(function* (configs: ReadonlyArray<McpServerConfig>) {
    const wanted = new Map(configs.map((config) => [config.name, config]))
    for (const { name, config, scope } of members.values()) {
      if (config === JSON.stringify(wanted.get(name))) continue
      members.delete(name)
      yield* Scope.close(scope, Exit.void)
    }
    for (const config of wanted.values()) {
      if (members.has(config.name)) continue
      const added = member(config)
      members.set(config.name, added)
      unawaited.push(yield* Effect.forkIn(added.connect, added.scope))
    }
  })

  return McpServers.of({
    all: () => [...members.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    replace,
    started: Effect.suspend(() => Effect.asVoid(Fiber.awaitAll(unawaited))),
    settle: Effect.suspend(() =>
      unawaited.length === 0
        ? Effect.void
        : Fiber.awaitAll(unawaited).pipe(
            Effect.timeoutOption(MCP_FIRST_WAIT_MS),
            Effect.map(() => void (unawaited = [])),
          ),
    ),
  })
})

export const mcpServers: Layer.Layer<McpServers, never, Credentials | CurrentSession | Journal | Mcp> = Layer.effect(
  McpServers,
  make,
)
