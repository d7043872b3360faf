/** The gateway's listener, with the bounds that hold before anyone has shown a token. */
import { createServer, type Server } from "node:http"
import { createServer as createTlsServer } from "node:https"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import { Data, Effect, type Scope } from "effect"
import { HttpMiddleware } from "effect/http"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import { MAX_GATEWAY_CONNECTIONS, MAX_LINE_BYTES, REQUEST_HEAD_TIMEOUT_MS } from "../../domain/limits.ts"
import { messageOf } from "../../domain/text.ts"
import { codeOf } from "../../layers/system/syscalls.ts"
import type { Guard } from "./guard.ts"
import type { Pairing } from "./pairing/pairing.ts"
import { makeHandler } from "./routes.ts"

class GatewayError extends Data.TaggedError("GatewayError")<{ readonly message: string }> {}

export interface Binding {
  readonly host: string
  readonly port: number
  readonly tls: { readonly cert: Buffer; readonly key: Buffer } | undefined
}

const createNodeServer = ({ tls }: Binding): Server => {
  const options = {
    noDelay: true,
    headersTimeout: REQUEST_HEAD_TIMEOUT_MS,
    connectionsCheckingInterval: REQUEST_HEAD_TIMEOUT_MS / 2,
  }
  const server = tls
    ? createTlsServer({ ...options, ...tls, handshakeTimeout: REQUEST_HEAD_TIMEOUT_MS })
    : createServer(options)
  server.maxConnections = MAX_GATEWAY_CONNECTIONS
  return server
}

const cannotListen = ({ host, port }: Binding, cause: unknown): GatewayError => {
  const why = codeOf(cause) === "EADDRINUSE" ? "it is in use. Choose another with --port" : messageOf(cause)
  return new GatewayError({ message: `Could not listen on ${host} port ${port}: ${why}.` })
}

/** Listens until the scope closes, and gives the port. */
export const listen = Effect.fnUntraced(function* (
  binding: Binding,
  guard: Guard,
  pairing: Pairing,
): Effect.fn.Return<number, GatewayError, ConnectionServices | Scope.Scope> {
  const handler = yield* makeHandler(guard, pairing)
  const nodeServer = yield* Effect.try({
    try: () => createNodeServer(binding),
    catch: (error) => new GatewayError({ message: `The certificate or the key cannot be used: ${messageOf(error)}` }),
  })
  const { address, serve } = yield* NodeHttpServer.make(() => nodeServer, {
    host: binding.host,
    port: binding.port,
    // With tracking, the shutdown would wait for every WebSocket to be closed by its client.
    websocket: { clientTracking: false, maxPayload: MAX_LINE_BYTES },
  }).pipe(Effect.mapError(({ cause }) => cannotListen(binding, cause)))
  // A request's span would carry its URL, which can hold a pairing code.
  yield* Effect.provideService(serve(handler), HttpMiddleware.TracerDisabledWhen, () => true)
  // This runs before Effect's own shutdown, which would wait for open requests, and a prompt can take hours.
  yield* Effect.addFinalizer(() => Effect.sync(() => nodeServer.close().closeAllConnections()))
  return address._tag === "UnixPathAddress" ? binding.port : address.port
})
