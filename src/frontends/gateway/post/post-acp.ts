/** `POST /v1/acp`: which connection a request belongs to, and how long that lasts. */
import { Cause, Effect, RcMap, type Scope } from "effect"
import { ProtocolError, toRpcError } from "../../../acp/rpc/errors.ts"
import type { ConnectionServices } from "../../../acp/v1/connection.ts"
import { HTTP_IDLE_MS, MAX_HTTP_CONNECTIONS } from "../../../domain/limits.ts"
import type { Line } from "../../../domain/lines.ts"
import { randomHex } from "../../../domain/random.ts"
import { RpcCodec, type RpcMessage } from "../../../services/rpc-codec.ts"
import { type HalfDuplex, openHalfDuplex } from "./half-duplex.ts"

export interface Posted {
  readonly body: string
  /** Set by `initialize`. */
  readonly connectionId?: string
}

/** Undefined when there is no connection with that id. */
export type PostAcp = (body: Line, connectionId: string | undefined) => Effect.Effect<Posted | undefined>

/** The connection of the requests that name none. */
const SHARED = "shared"

export const makePostAcp: Effect.Effect<PostAcp, never, ConnectionServices | Scope.Scope> = Effect.gen(function* () {
  const codec = yield* RpcCodec
  /** The callers' own connections, least recently used first. */
  const byLastUse = new Map<string, HalfDuplex>()
  const connections = yield* RcMap.make({
    lookup: (id: string) => Effect.acquireRelease(openHalfDuplex, () => Effect.sync(() => byLastUse.delete(id))),
    idleTimeToLive: HTTP_IDLE_MS,
  })

  const exchange = Effect.fnUntraced(function* (id: string, message: RpcMessage) {
    const connection = yield* RcMap.get(connections, id)
    byLastUse.delete(id)
    if (id !== SHARED) byLastUse.set(id, connection)
    return yield* connection.exchange(message)
  }, Effect.scoped)

  /** At the limit, which counts the shared connection too, closes the idle one that was used longest ago. */
  const makeRoom = Effect.suspend(() => {
    if (byLastUse.size + 1 < MAX_HTTP_CONNECTIONS) return Effect.void
    const [oldest] = [...byLastUse].find(([, connection]) => connection.isIdle()) ?? []
    if (oldest === undefined) return Effect.void
    byLastUse.delete(oldest)
    return RcMap.invalidate(connections, oldest)
  })

  const bodyOf = (messages: ReadonlyArray<RpcMessage>): string =>
    `{"messages":[${messages.map(codec.encode).join(",")}]}\n`

  return Effect.fnUntraced(function* (body, connectionId) {
    if (connectionId !== undefined && !(yield* RcMap.has(connections, connectionId))) return undefined
    const message = codec.decode(body) ?? {
      _tag: "Malformed",
      id: null,
      reason: "parse",
      message: "The body is empty.",
    }
    if (message._tag === "Malformed") {
      const error = toRpcError(Cause.fail(new ProtocolError({ reason: message.reason, message: message.message })))
      return { body: bodyOf([{ _tag: "Failure", id: message.id, error }]) }
    }
    const messages = yield* exchange(connectionId ?? SHARED, message)
    if (message._tag !== "Request" || message.method !== "initialize" || messages.at(-1)?._tag !== "Success")
      return { body: bodyOf(messages) }
    if (connectionId !== undefined) return { body: bodyOf(messages), connectionId }
    // The caller may go on with the header or without it, so it has opened both connections.
    const own = yield* randomHex(32)
    yield* makeRoom
    yield* exchange(own, message)
    return { body: bodyOf(messages), connectionId: own }
  })
})
