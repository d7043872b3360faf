/** The client's end of a gateway's WebSocket. */
import type { Duplex } from "node:stream"
import { Effect, Result, type Scope } from "effect"
import { WebSocket } from "ws"
import { ConnectionLost } from "../../acp/rpc/errors.ts"
import { REQUEST_HEAD_TIMEOUT_MS } from "../../domain/limits.ts"
import { messageOf } from "../../domain/text.ts"
import { agentFor } from "../../layers/system/http-request.ts"
import { isLoopback } from "../../layers/system/loopback.ts"
import { dialledTransport } from "../../layers/transport/websocket.ts"
import type { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { Transport } from "../../services/transport.ts"
import { storedToken } from "../gateway/token.ts"

/** The WebSocket's URL, from the address that `tandem serve` prints or from the socket's own. */
export const socketUrl = (given: string): Result.Result<URL, string> => {
  if (!/^(https?|wss?):\/\//.test(given) || !URL.canParse(given)) {
    return Result.fail("--connect needs the gateway's address, such as http://127.0.0.1:7437.")
  }
  const { protocol, host, pathname } = new URL(given)
  return Result.succeed(
    new URL(`${protocol.replace("http", "ws")}//${host}${/^\/(pair)?$/.test(pathname) ? "/acp" : pathname}`),
  )
}

const ADVICE = new Map([
  [401, "it refused the token. Set TANDEM_TOKEN to the gateway's"],
  [403, "it does not expect this name. Start it with --public-url"],
])

export const dial = Effect.fnUntraced(function* (
  url: URL,
): Effect.fn.Return<Transport["Service"], ConnectionLost, Disk | Host | Scope.Scope> {
  const { env } = yield* Host
  const failure = (why: string): ConnectionLost =>
    new ConnectionLost({ message: `Could not connect to the gateway at ${url.host}: ${why}.` })
  // This machine's own token never leaves it.
  const token =
    env.TANDEM_TOKEN?.trim() ||
    (isLoopback(url.hostname) && (yield* Effect.mapError(storedToken, ({ message }) => failure(message))))
  const agent = yield* Effect.tryPromise({ try: () => agentFor(url, env), catch: (error) => failure(messageOf(error)) })
  const options = {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    agent,
    handshakeTimeout: REQUEST_HEAD_TIMEOUT_MS,
    perMessageDeflate: false,
    maxPayload: 0,
  }
  const socket = yield* Effect.acquireRelease(
    Effect.try({
      try: () => new WebSocket(url, options),
      catch: () => failure("TANDEM_TOKEN cannot be sent in a header"),
    }),
    (opened) => Effect.sync(() => opened.terminate()),
  )
  const wire = yield* Effect.callback<Duplex, ConnectionLost>((resume) => {
    socket.on("error", (error) => resume(Effect.fail(failure(messageOf(error) || "it cannot be reached"))))
    socket.on("unexpected-response", (_, { statusCode = 0 }) =>
      resume(Effect.fail(failure(ADVICE.get(statusCode) ?? `it answered ${statusCode}`))),
    )
    socket.on("upgrade", (response) => socket.on("open", () => resume(Effect.succeed(response.socket))))
  })
  return yield* Effect.mapError(dialledTransport(socket, wire), () => failure("it closed the connection"))
})
