/** One message a frame, at either end of a WebSocket. */
import type { Duplex } from "node:stream"
import { type Cause, Effect, Queue, type Scope, Stream } from "effect"
import type { RawData, WebSocket } from "ws"
import { HEARTBEAT_MS } from "../../domain/limits.ts"
import type { Transport } from "../../services/transport.ts"
import { anyOf } from "../system/emitter.ts"

const textOf = (data: RawData): string => {
  if (Array.isArray(data)) return Buffer.concat(data).toString()
  return (Buffer.isBuffer(data) ? data : Buffer.from(data)).toString()
}

/** `wire` is the socket under it. A peer that sends nothing for two heartbeats, not even a pong, is dropped. */
export const webSocketTransport = Effect.fnUntraced(function* (
  socket: WebSocket,
  wire: Duplex,
): Effect.fn.Return<Transport["Service"], never, Scope.Scope> {
  const incoming = yield* Queue.make<string, Cause.Done>()
  let isResponsive = true
  wire.on("data", () => (isResponsive = true))
  socket.on("message", (data) => Queue.offerUnsafe(incoming, textOf(data)))
  socket.on("close", () => Queue.endUnsafe(incoming)).on("error", () => {})
  if (socket.readyState !== socket.OPEN) yield* Queue.end(incoming)
  yield* Effect.addFinalizer(() => Effect.sync(() => socket.terminate()))

  const beat = (): void => {
    if (isResponsive) socket.ping()
    else socket.terminate()
    isResponsive = false
  }
  yield* Effect.forkScoped(Effect.forever(Effect.delay(Effect.sync(beat), HEARTBEAT_MS)))

  return {
    halfDuplex: false,
    lines: Stream.fromQueue(incoming),
    send: (lines) =>
      Effect.sync(() => {
        if (socket.readyState !== socket.OPEN) return
        wire.cork()
        for (const line of lines) socket.send(line)
        wire.uncork()
      }),
    drained: Effect.suspend(() => (wire.writableNeedDrain ? anyOf(wire, ["drain", "close"]) : Effect.void)),
  }
})
