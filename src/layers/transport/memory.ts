/** Two ends of a connection inside one process. */
import { type Cause, Effect, Queue, type Scope, Stream } from "effect"
import type { Transport } from "../../services/transport.ts"

export interface TransportPair {
  readonly agent: Transport["Service"]
  readonly client: Transport["Service"]
  /** Ends the agent's input, as a client does by closing stdin. */
  readonly hangUp: Effect.Effect<void>
}

type Lines = Queue.Queue<string, Cause.Done>

export const memoryTransports = Effect.fnUntraced(function* (
  halfDuplex: boolean = false,
): Effect.fn.Return<TransportPair, never, Scope.Scope> {
  const open = Effect.acquireRelease(Queue.make<string, Cause.Done>(), Queue.end)
  const toAgent = yield* open
  const toClient = yield* open
  const end = (input: Lines, output: Lines): Transport["Service"] => ({
    lines: Stream.fromQueue(input),
    send: (lines) => Effect.asVoid(Queue.offerAll(output, lines)),
    drained: Effect.void,
    halfDuplex,
  })
  return { agent: end(toAgent, toClient), client: end(toClient, toAgent), hangUp: Effect.asVoid(Queue.end(toAgent)) }
})
