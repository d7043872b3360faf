/** The gateway's listener, with the bounds that hold before anyone has shown a token. */
import { createServer, type Server } from "node:http"
import { createServer as createTlsServer } from "node:https"
import { Data, Effect, FiberSet, type Scope } from "effect"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import { MAX_GATEWAY_CONNECTIONS, REQUEST_HEAD_TIMEOUT_MS } from "../../domain/limits.ts"
import { messageOf } from "../../domain/text.ts"
import { codeOf } from "../../layers/system/syscalls.ts"
import type { Guard } from "./guard.ts"
import { makeRoutes } from "./routes.ts"

class GatewayError extends Data.TaggedError("GatewayError")<{ readonly message: string }> {}

export interface Binding {
  readonly host: string
  readonly port: number
  readonly tls: { readonly cert: Buffer; readonly key: Buffer } | undefined
}

const create = ({ tls }: Binding): Server => {
  const options = {
    noDelay: true,
    headersTimeout: REQUEST_HEAD_TIMEOUT_MS,
    connectionsCheckingInterval: REQUEST_HEAD_TIMEOUT_MS / 2,
  }
  return tls
    ? createTlsServer({ ...options, ...tls, handshakeTimeout: REQUEST_HEAD_TIMEOUT_MS })
    : createServer(options)
}

/** Listens until the scope closes, and gives the port. */
export const listen = Effect.fnUntraced(function* (
  binding: Binding,
  guard: Guard,
): Effect.fn.Return<number, GatewayError, ConnectionServices | Scope.Scope> {
  const routes = yield* makeRoutes(guard)
  const run = yield* FiberSet.makeRuntime<ConnectionServices>()
  const server = yield* Effect.acquireRelease(
    Effect.try({
      try: () => create(binding),
      catch: (error) => new GatewayError({ message: `The certificate or the key cannot be used: ${messageOf(error)}` }),
    }),
    (created) => Effect.sync(() => created.close().closeAllConnections()),
  )
  server.maxConnections = MAX_GATEWAY_CONNECTIONS
  server.on("request", (request, response) =>
    run(
      Effect.onError(routes.request(request, response), (cause) =>
        Effect.andThen(
          Effect.logDebug(cause),
          Effect.sync(() => response.destroy()),
        ),
      ),
    ),
  )
  server.on("upgrade", (request, wire, head) => run(routes.upgrade(request, wire, head)))

  return yield* Effect.callback<number, GatewayError>((resume) => {
    server.on("error", (error) => {
      const why = codeOf(error) === "EADDRINUSE" ? "it is in use. Choose another with --port" : messageOf(error)
      resume(
        Effect.fail(new GatewayError({ message: `Could not listen on ${binding.host} port ${binding.port}: ${why}.` })),
      )
    })
    server.listen(binding.port, binding.host, () => {
      const address = server.address()
      resume(Effect.succeed(typeof address === "object" && address ? address.port : binding.port))
    })
  })
})
