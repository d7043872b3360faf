import { once } from "node:events"
import { createServer } from "node:http"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import * as NodeHttpServerRequest from "@effect/platform-node/NodeHttpServerRequest"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Stream } from "effect"
import { HttpServerRequest } from "effect/http"
import { TestClock } from "effect/testing"
import { WebSocket } from "ws"
import { HEARTBEAT_MS } from "../../../src/domain/limits.ts"
import { acceptedTransport } from "../../../src/layers/transport/websocket.ts"
import type { Transport } from "../../../src/services/transport.ts"

/** The server's transport, and a plain WebSocket at the other end of it. */
const connected = Effect.fnUntraced(function* (options: { autoPong?: boolean } = {}) {
  const accepted = yield* Deferred.make<Transport["Service"]>()
  const node = createServer()
  const server = yield* NodeHttpServer.make(() => node, {
    host: "127.0.0.1",
    port: 0,
    websocket: { clientTracking: false },
  })
  yield* server.serve(
    Effect.gen(function* () {
      const request = yield* HttpServerRequest.HttpServerRequest
      const wire = NodeHttpServerRequest.toIncomingMessage(request).socket
      yield* Deferred.succeed(accepted, yield* acceptedTransport(yield* request.upgrade, wire))
      return yield* Effect.interruptible(Effect.never)
    }),
  )
  const peer = new WebSocket(`ws://127.0.0.1:${node.address().port}`, options)
  yield* Effect.addFinalizer(() => Effect.sync(() => peer.terminate()))
  yield* Effect.promise(() => once(peer, "open"))
  return { transport: yield* Deferred.await(accepted), peer }
})

/** Lets one heartbeat pass, and waits for what the peer sees of it. */
const beat = (peer: WebSocket, event: "ping" | "close") => {
  const seen = once(peer, event)
  return Effect.andThen(
    TestClock.adjust(HEARTBEAT_MS),
    Effect.promise(() => seen),
  )
}

it.effect("a peer that does not answer a ping is dropped, which ends the lines", () =>
  Effect.gen(function* () {
    const { transport, peer } = yield* connected({ autoPong: false })
    yield* beat(peer, "ping")
    yield* beat(peer, "close")
    expect(yield* Stream.runCollect(transport.lines)).toEqual([])
  }),
)

it.effect("a peer that is heard from between pings stays", () =>
  Effect.gen(function* () {
    const { transport, peer } = yield* connected()
    for (const line of ["one", "two", "three"]) {
      yield* beat(peer, "ping")
      peer.send(Buffer.from(line))
      expect(yield* Stream.runCollect(Stream.take(transport.lines, 1))).toEqual([line])
    }
  }),
)

it.effect("drained waits for a reader that has fallen behind", () =>
  Effect.gen(function* () {
    const { transport, peer } = yield* connected()
    peer.pause()
    yield* transport.send(["x".repeat(32 << 20)])
    const drained = yield* Effect.forkChild(transport.drained)
    peer.send("still here")
    yield* Stream.runHead(transport.lines)
    expect(drained.pollUnsafe()).toBeUndefined()

    peer.resume()
    yield* Fiber.join(drained)
  }),
)
