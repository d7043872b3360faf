/** `POST /v1/acp`: which connection a request belongs to, and how long that lasts. */
import { Cause, Effect, Exit, type Fiber, Scope, Semaphore } from "effect"
import { ProtocolError, toRpcError } from "../../acp/rpc/errors.ts"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import { HTTP_IDLE_MS, MAX_HTTP_CONNECTIONS } from "../../domain/limits.ts"
import type { Line } from "../../domain/lines.ts"
import { randomHex } from "../../domain/random.ts"
import { RpcCodec, type RpcMessage } from "../../services/rpc-codec.ts"
import { type Exchange, openHalfDuplex } from "./half-duplex.ts"

export interface Posted {
  readonly body: string
  /** Set by `initialize`. */
  readonly connectionId?: string
}

/** Undefined when there is no connection with that id. */
export type PostAcp = (body: Line, connectionId: string | undefined) => Effect.Effect<Posted | undefined>

interface Connection {
  readonly exchange: Exchange
  readonly scope: Scope.Closeable
  busy: number
  expiry?: Fiber.Fiber<void>
}

const SHARED = "shared"

export const makePostAcp: Effect.Effect<PostAcp, never, ConnectionServices | Scope.Scope> = Effect.gen(function* () {
  const [codec, parent] = [yield* RpcCodec, yield* Effect.scope]
  const services = yield* Effect.context<ConnectionServices>()
  const opening = yield* Semaphore.make(1)
  /** Least recently used first. */
  const connections = new Map<string, Connection>()

  const close = (id: string, { scope, expiry }: Connection): Effect.Effect<void> =>
    Effect.suspend(() => {
      connections.delete(id)
      expiry?.interruptUnsafe()
      return Scope.close(scope, Exit.void)
    }).pipe(Effect.uninterruptible)

  const open = Effect.fnUntraced(function* (id: string) {
    const existing = connections.get(id)
    if (existing) return existing
    const oldest =
      connections.size >= MAX_HTTP_CONNECTIONS &&
      [...connections].find(([key, { busy }]) => busy === 0 && key !== SHARED)
    if (oldest) yield* close(...oldest)
    const scope = yield* Scope.fork(parent)
    const connection: Connection = {
      exchange: yield* Effect.provideContext(Scope.provide(openHalfDuplex, scope), services),
      scope,
      busy: 0,
    }
    connections.set(id, connection)
    return connection
  }, opening.withPermits(1))

  const use = Effect.fnUntraced(function* (id: string, message: RpcMessage) {
    const connection = yield* open(id)
    connections.delete(id)
    connections.set(id, connection)
    connection.busy++
    connection.expiry?.interruptUnsafe()
    const messages = yield* connection.exchange(message)
    if (--connection.busy === 0)
      connection.expiry = yield* Effect.forkIn(Effect.delay(close(id, connection), HTTP_IDLE_MS), parent)
    return messages
  })

  const bodyOf = (messages: ReadonlyArray<RpcMessage>): string =>
    `{"messages":[${messages.map(codec.encode).join(",")}]}\n`

  return Effect.fnUntraced(function* (body, connectionId) {
    if (connectionId !== undefined && !connections.has(connectionId)) return undefined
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
    const messages = yield* use(connectionId ?? SHARED, message)
    if (message._tag !== "Request" || message.method !== "initialize" || messages.at(-1)?._tag !== "Success")
      return { body: bodyOf(messages) }
    if (connectionId !== undefined) return { body: bodyOf(messages), connectionId }
    // The caller may go on with the header or without it, so it has opened both connections.
    const own = yield* randomHex(32)
    yield* use(own, message)
    return { body: bodyOf(messages), connectionId: own }
  })
})
