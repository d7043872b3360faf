import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Stream } from "effect"
import { makePeer, unlessWithdrawn } from "../../src/acp/rpc/peer.ts"
import { jsonCodec } from "../../src/layers/transport/json-codec.ts"
import { memoryTransports } from "../../src/layers/transport/memory.ts"
import { Transport } from "../../src/services/transport.ts"
import { request } from "../support/wire.ts"

/** A peer that never finishes an answer, and the other end of its connection. */
const stuckPeer = Effect.gen(function* () {
  const { agent, client, hangUp } = yield* memoryTransports()
  const peer = yield* Effect.provideService(makePeer, Transport, agent)
  const handlers = {
    request: (call) => Effect.succeed(unlessWithdrawn(call, Effect.never)),
    notification: () => Effect.void,
  }
  yield* Effect.forkScoped(peer.serve(handlers, 1))
  return {
    peer,
    hangUp,
    send: (message) => client.send([JSON.stringify(message)]),
    next: Effect.map(Stream.runHead(client.lines), ({ value }) => JSON.parse(value)),
  }
}).pipe(Effect.provide(jsonCodec))

it.live("$/cancel_request ends a request with -32800", () =>
  Effect.gen(function* () {
    const { send, next } = yield* stuckPeer
    yield* send(request("slow", "session/list"))
    yield* send(request(undefined, "$/cancel_request", { requestId: "slow" }))
    expect(yield* next).toMatchObject({ id: "slow", error: { code: -32800 } })
  }),
)

it.live("a request that is stuck at EOF is answered all the same", () =>
  Effect.gen(function* () {
    const { send, hangUp, next } = yield* stuckPeer
    yield* send(request(1, "session/list"))
    yield* hangUp
    expect(yield* next).toMatchObject({ id: 1, error: { code: -32800 } })
  }),
)

it.live("calls to the other side fail at EOF and after it, rather than hang", () =>
  Effect.gen(function* () {
    const { peer, hangUp, next } = yield* stuckPeer
    const read = Effect.flip(peer.request("fs/read_text_file", {}))
    const waiting = yield* Effect.forkChild(read)
    yield* next
    yield* hangUp
    expect([yield* Fiber.join(waiting), yield* read]).toMatchObject([
      { _tag: "ConnectionLost" },
      { _tag: "ConnectionLost" },
    ])
  }),
)
