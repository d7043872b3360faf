/** One ACP connection as plain HTTP callers use it: a message in, and all that it produced out. */
import { Effect, Exit, RcMap, type Scope, Semaphore } from "effect"
import { type ConnectionServices, serveConnection } from "../acp/connection.ts"
import { methodNotFound, toRpcError } from "../acp/errors.ts"
import { dig } from "../acp/params.ts"
import { makePeer } from "../acp/peer.ts"
import { memoryTransports } from "../layers/memory-transport.ts"
import type { RpcMessage } from "../services/rpc-codec.ts"
import { Transport } from "../services/transport.ts"

type Request = Extract<RpcMessage, { _tag: "Request" }>

export type Exchange = (message: RpcMessage) => Effect.Effect<ReadonlyArray<RpcMessage>>

interface Post {
  readonly request: Request
  readonly messages: Array<RpcMessage>
  readonly withdraw: Effect.Effect<void>
}

const sessionOf = (params: unknown): unknown => dig(params, "sessionId")

/** Which of a session's open requests caused an update. Nothing is kept for a caller that is not there. */
const causeOf = (update: unknown, posts: ReadonlyArray<Post>): Post | undefined => {
  const calling = (pattern: RegExp): Post | undefined => posts.find(({ request }) => pattern.test(request.method))
  const isOption = /^(current_mode|config_option)_update$/.test(String(dig(update, "sessionUpdate")))
  return (
    calling(/^session\/load$/) ?? (isOption ? calling(/^session\/set_/) : undefined) ?? calling(/^session\/prompt$/)
  )
}

/** Callers may use the same id at once, so each request gets an id of our own on the way in. */
export const openHalfDuplex: Effect.Effect<Exchange, never, ConnectionServices | Scope.Scope> = Effect.gen(
  function* () {
    const { agent, client } = yield* memoryTransports(true)
    yield* Effect.forkScoped(Effect.provideService(serveConnection("guest"), Transport, agent))
    const peer = yield* Effect.provideService(makePeer, Transport, client)
    const prompting = yield* RcMap.make({ lookup: (_sessionId: string) => Semaphore.make(1) })
    const posts = new Set<Post>()

    yield* Effect.forkScoped(
      peer.serve({
        request: ({ method }) => Effect.fail(methodNotFound(method)),
        notification: (method, params) =>
          Effect.sync(() => {
            const inSession = [...posts].filter(({ request }) => sessionOf(request.params) === sessionOf(params))
            causeOf(dig(params, "update"), inSession)?.messages.push({ _tag: "Notification", method, params })
          }),
      }),
    )

    const relay = Effect.fnUntraced(function* (request: Request) {
      const { reply, withdraw } = yield* peer.open(request.method, request.params)
      const post: Post = { request, messages: [], withdraw }
      posts.add(post)
      const exit = yield* Effect.ensuring(
        Effect.exit(reply),
        Effect.sync(() => posts.delete(post)),
      )
      const { id } = request
      const response: RpcMessage = Exit.isSuccess(exit)
        ? { _tag: "Success", id, result: exit.value }
        : { _tag: "Failure", id, error: toRpcError(exit.cause) }
      return [...post.messages, response]
    })

    const withdraw = (id: unknown): Effect.Effect<void> =>
      [...posts].findLast(({ request }) => request.id === id)?.withdraw ?? Effect.void

    return (message) => {
      if (message._tag === "Notification") {
        const { method, params } = message
        return Effect.as(
          method === "$/cancel_request" ? withdraw(dig(params, "requestId")) : peer.notify(method, [params]),
          [],
        )
      }
      if (message._tag !== "Request") return Effect.succeed([])
      if (message.method !== "session/prompt") return relay(message)
      // One prompt of a session at a time, so that a turn's updates can only be its own request's.
      return Effect.scoped(
        Effect.flatMap(RcMap.get(prompting, String(sessionOf(message.params))), (lock) =>
          lock.withPermit(relay(message)),
        ),
      )
    }
  },
)
