/**
 * One message a frame, at either end of a WebSocket. Effect's `Socket` carries the messages. It has no ping and does
 * not say when its reader falls behind, so the heartbeat and the back-pressure use `wire`, the connection under it.
 */
import type { Duplex } from "node:stream"
import { Array, Effect, type Scope, Stream } from "effect"
import { Socket } from "effect/socket"
import type { WebSocket } from "ws"
import { HEARTBEAT_MS, MAX_MESSAGES_WHILE_BEHIND } from "../../domain/limits.ts"
import type { Transport } from "../../services/transport.ts"
import { anyOf } from "../system/emitter.ts"
import { corkUntilNextTick } from "./stream.ts"

/** A server's ping with no payload (RFC 6455, section 5.5.2). */
const PING_FRAME = Uint8Array.of(0x89, 0x00)

/** Drops a peer that sends nothing from one ping to the next. Any byte counts: a pong can be behind a long frame. */
const heartbeat = (wire: Duplex, ping: () => void): Effect.Effect<never> => {
  let wasHeard = true
  wire.on("data", () => (wasHeard = true))
  const beat = Effect.sync(() => {
    if (!wasHeard) wire.destroy()
    else if (wire.writable) ping()
    wasHeard = false
  })
  return Effect.forever(Effect.delay(beat, HEARTBEAT_MS))
}

const transportOver = Effect.fnUntraced(function* (
  socket: Socket.Socket,
  wire: Duplex,
  ping: () => void,
): Effect.fn.Return<Transport["Service"], Socket.SocketError, Scope.Scope> {
  const pull = yield* Socket.readerString(socket)
  const writer = yield* socket.writer
  yield* Effect.forkScoped(heartbeat(wire, ping))

  return {
    halfDuplex: false,
    lines: Stream.ignore(Stream.fromPull(Effect.succeed(pull))),
    send: (lines) =>
      Effect.suspend(() => {
        if (!Array.isReadonlyArrayNonEmpty(lines)) return Effect.void
        corkUntilNextTick(wire)
        return Effect.ignore(writer.writeAll(lines))
      }),
    drained: Effect.suspend(() => (wire.writableNeedDrain ? anyOf(wire, ["drain", "close"]) : Effect.void)),
  }
})

/** The server's end. It completes the handshake, and fails if that does. */
export const acceptedTransport = Effect.fnUntraced(function* (
  socket: Socket.Socket,
  wire: Duplex,
): Effect.fn.Return<Transport["Service"], Socket.SocketError, Scope.Scope> {
  const transport = yield* transportOver(socket, wire, () => wire.write(PING_FRAME))
  let sentWhileBehind = 0
  // A client that does not read may still say a few things, such as a cancel. Then it is not heard until it catches up.
  const admit = Effect.suspend(() => {
    sentWhileBehind = wire.writableNeedDrain ? sentWhileBehind + 1 : 0
    return sentWhileBehind > MAX_MESSAGES_WHILE_BEHIND ? transport.drained : Effect.void
  })
  return { ...transport, lines: Stream.tap(Stream.rechunk(transport.lines, 1), () => admit) }
})

/** The client's end. It fails if the WebSocket has closed already. */
export const dialledTransport = (
  webSocket: WebSocket,
  wire: Duplex,
): Effect.Effect<Transport["Service"], Socket.SocketError, Scope.Scope> =>
  Effect.flatMap(Socket.fromWebSocket(Effect.succeed(webSocket), { disableReconnects: true }), (socket) =>
    transportOver(socket, wire, () => webSocket.ping()),
  )
