/** A connection to a gateway that is made again whenever it is lost. */
import { Deferred, Effect, Fiber, Schedule, type Scope, Stream } from "effect"
import { ConnectionLost, type RemoteError } from "../../acp/rpc/errors.ts"
import { type Handlers, makePeer, type Peer } from "../../acp/rpc/peer.ts"
import { RECONNECT_WAIT_MS } from "../../domain/limits.ts"
import type { Disk } from "../../services/disk.ts"
import type { Host } from "../../services/host.ts"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import { Transport } from "../../services/transport.ts"
import { dial } from "./dial.ts"

const FIRST_REDIAL_MS = 50
const MAX_REDIAL_MS = 5000

const backoff = Schedule.min([Schedule.exponential(2 * FIRST_REDIAL_MS), Schedule.spaced(MAX_REDIAL_MS)])

export type LinkError = ConnectionLost | RemoteError

export interface GatewayLink {
  /** What `setUp` gave on the first connection. */
  readonly introduction: unknown
  /** Waits for a connection that is set up. It fails if the gateway stays away. */
  readonly connected: Effect.Effect<Peer, ConnectionLost>
}

/** Fails if the first attempt does. `setUp` runs on each new connection, before anything else may use it. */
export const linkToGateway = Effect.fnUntraced(function* (
  url: URL,
  handlers: Handlers<never>,
  setUp: (gateway: Peer) => Effect.Effect<unknown, LinkError>,
): Effect.fn.Return<GatewayLink, LinkError, Disk | Host | RpcCodec | Scope.Scope> {
  const introduced = yield* Deferred.make<unknown, LinkError>()
  let current = yield* Deferred.make<Peer>()
  let lastFailure = "The connection to the gateway was lost."

  const markLost = Effect.sync(() => {
    if (Deferred.isDoneUnsafe(current)) current = Deferred.makeUnsafe()
  })

  const connectUntilLost = Effect.gen(function* () {
    const transport = yield* dial(url)
    // The loss is marked before the open requests fail, so that they wait for the next connection and not this one.
    const lines = Stream.onEnd(transport.lines, markLost)
    const gateway = yield* Effect.provideService(makePeer, Transport, { ...transport, lines })
    const reading = yield* Effect.forkScoped(gateway.serve(handlers))
    const introduction = yield* setUp(gateway)
    yield* Deferred.succeed(current, gateway)
    yield* Deferred.succeed(introduced, introduction)
    yield* Fiber.await(reading)
    yield* markLost
  }).pipe(Effect.scoped)

  yield* connectUntilLost.pipe(
    Effect.tapError(({ message }) => Effect.sync(() => (lastFailure = message))),
    Effect.retry({ while: () => Deferred.isDone(introduced), schedule: backoff }),
    Effect.repeat(Schedule.spaced(FIRST_REDIAL_MS)),
    Effect.catch((error) => Deferred.fail(introduced, error)),
    Effect.forkScoped,
  )

  return {
    introduction: yield* Deferred.await(introduced),
    connected: Effect.timeoutOrElse(
      Effect.suspend(() => Deferred.await(current)),
      { duration: RECONNECT_WAIT_MS, orElse: () => Effect.fail(new ConnectionLost({ message: lastFailure })) },
    ),
  }
})
