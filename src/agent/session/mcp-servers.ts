/** Starts, restarts and stops a session's MCP servers, each in a scope of its own. */
import { Effect, Equal, Exit, Fiber, Layer, Predicate, Record, Scope } from "effect"
import { MCP_FIRST_WAIT_MS } from "../../domain/limits.ts"
import { linkId } from "../../domain/mcp/names.ts"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import { Credentials } from "../../services/credentials.ts"
import { Mcp, type McpConnection, McpError } from "../../services/mcp.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import { Journal } from "../../services/session/journal.ts"
import { type McpServer, McpServers } from "../../services/session/mcp-servers.ts"

interface Member extends McpServer {
  readonly scope: Scope.Closeable
  readonly connect: Effect.Effect<McpConnection, McpError>
  /** It never started for want of a sign-in, which another process may have made since. */
  readonly awaitsSignIn: () => boolean
}

const make = Effect.gen(function* () {
  const { cwd } = yield* CurrentSession
  const credentials = yield* Credentials
  const frontEnds = yield* FrontEnds
  const journal = yield* Journal
  const mcp = yield* Mcp
  const parent = yield* Scope.fork(yield* Effect.scope, "parallel")
  const members = new Map<string, Member>()
  let roots: ReadonlyArray<string> = [cwd]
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
    let wantsSignIn = false

    const linkDone = (id: string): Effect.Effect<void> =>
      Effect.forEach(frontEnds.members(), ({ closeLink }) => closeLink?.(linkId(config.name, id)) ?? Effect.void, {
        discard: true,
      })

    const start = Effect.gen(function* () {
      // A program must be gone before it starts again. A remote connection first lets its last requests end.
      const closing = running ? Scope.close(running, Exit.void) : Effect.void
      yield* config.type === "stdio" ? closing : Effect.forkIn(closing, scope, { startImmediately: true })
      const own = yield* Scope.fork(scope)
      running = own
      return yield* mcp.connect(yield* withSpareKeys(config), { cwd, roots: () => roots, linkDone }).pipe(
        Scope.provide(own),
        Effect.tapError(() => Scope.close(own, Exit.void)),
      )
    }).pipe(
      Effect.tap((connection) => Effect.sync(() => (status = { starting: false, connection }))),
      Effect.tapError(({ message, reason }) =>
        Effect.sync(() => {
          status = { ...status, starting: false, error: message }
          wantsSignIn = reason === "sign_in"
        }),
      ),
      Effect.ensuring(Effect.sync(() => (attempt = undefined))),
    )

    // The attempt belongs to the server, so a cancelled call does not abandon it halfway.
    const connect = Effect.gen(function* () {
      if (status.connection?.isOpen()) return status.connection
      attempt ??= yield* Effect.forkIn(start, scope)
      const exit = yield* Fiber.await(attempt)
      return yield* Exit.hasInterrupts(exit) ? new McpError({ message: "the server was stopped" }) : exit
    })
    return {
      name: config.name,
      config,
      scope,
      status: () => status,
      connect,
      awaitsSignIn: () => wantsSignIn && !status.connection,
      use: (request) =>
        Effect.retry(Effect.flatMap(connect, request), { times: 1, while: ({ reason }) => reason === "expired" }),
      restart: Effect.gen(function* () {
        if (attempt) yield* Fiber.interrupt(attempt)
        attempt = undefined
        status = { starting: true }
        return yield* connect
      }),
    }
  }

  const replace = Effect.fnUntraced(function* (
    configs: ReadonlyArray<McpServerConfig>,
    folders: ReadonlyArray<string>,
  ) {
    const wanted = new Map(configs.map((config) => [config.name, config]))
    for (const { name, config, scope } of members.values()) {
      if (JSON.stringify(config) === JSON.stringify(wanted.get(name))) continue
      members.delete(name)
      yield* Scope.close(scope, Exit.void)
    }
    const earlier = roots
    roots = [...new Set([cwd, ...folders])]
    for (const config of wanted.values()) {
      const present = members.get(config.name)
      const connection = present?.status().connection
      if (connection && !Equal.equals(roots, earlier)) yield* connection.rootsChanged
      if (present && !present.awaitsSignIn()) continue
      const added = present ?? member(config)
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

export const mcpServers: Layer.Layer<McpServers, never, Credentials | CurrentSession | FrontEnds | Journal | Mcp> =
  Layer.effect(McpServers, make)
