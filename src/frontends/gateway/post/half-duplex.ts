/** One ACP connection as plain HTTP callers use it: a message in, and all that it produced out. */
import { Effect, Exit, Schema, type Scope } from "effect"
import { methodNotFound, toRpcError } from "../../../acp/rpc/errors.ts"
import { CANCEL_REQUEST, isCancelParams, makePeer } from "../../../acp/rpc/peer.ts"
import { type ConnectionServices, serveConnection } from "../../../acp/v1/connection.ts"
import { turnIdIn, withMeta } from "../../../acp/v1/meta.ts"
import { sessionIdIn } from "../../../acp/v1/params.ts"
import { randomHex } from "../../../domain/random.ts"
import { memoryTransports } from "../../../layers/transport/memory.ts"
import type { RpcMessage } from "../../../services/rpc-codec.ts"
import { Transport } from "../../../services/transport.ts"

type Request = Extract<RpcMessage, { _tag: "Request" }>

export interface HalfDuplex {
  /** Gives the updates that a request caused and then its response. Any other message gives nothing. */
  readonly exchange: (message: RpcMessage) => Effect.Effect<ReadonlyArray<RpcMessage>>
  /** No request is waiting for its response. */
  readonly isIdle: () => boolean
}

/** A request that is waiting for its response. */
interface Post {
  readonly request: Request
  readonly sessionId: string | undefined
  /** Only a prompt has one. */
  readonly turnId: string | undefined
  readonly updates: Array<RpcMessage>
  readonly withdraw: Effect.Effect<void>
}

const isAboutOptions = Schema.is(
  Schema.Struct({
    update: Schema.Struct({ sessionUpdate: Schema.Literals(["current_mode_update", "config_option_update"]) }),
  }),
)

/** Which of a session's posts an update is for, given oldest first. An update that is for none is dropped. */
const recipientOf = (update: unknown, posts: ReadonlyArray<Post>): Post | undefined => {
  const calling = (method: string): Post | undefined => posts.find(({ request }) => request.method === method)
  const turnId = turnIdIn(update)
  return (
    calling("session/load") ??
    (isAboutOptions(update) ? (calling("session/set_mode") ?? calling("session/set_config_option")) : undefined) ??
    // The list of commands names no turn, nor does anything from a holder of the first release.
    (turnId === undefined ? calling("session/prompt") : posts.find((post) => post.turnId === turnId)) ??
    calling("session/resume")
  )
}

export const openHalfDuplex: Effect.Effect<HalfDuplex, never, ConnectionServices | Scope.Scope> = Effect.gen(
  function* () {
    const { agent, client } = yield* memoryTransports(true)
    yield* Effect.forkScoped(Effect.provideService(serveConnection("guest"), Transport, agent))
    const peer = yield* Effect.provideService(makePeer, Transport, client)
    const posts = new Set<Post>()

    yield* Effect.forkScoped(
      peer.serve({
        request: ({ method }) => Effect.fail(methodNotFound(method)),
        notification: (method, params) =>
          Effect.sync(() => {
            const sessionId = sessionIdIn(params)
            const inSession = [...posts].filter((post) => post.sessionId === sessionId)
            recipientOf(params, inSession)?.updates.push({ _tag: "Notification", method, params })
          }),
      }),
    )

    /** Callers may use the same id at once, so the request goes in under an id of the peer's. */
    const answer = Effect.fnUntraced(function* (request: Request) {
      const { id, method, params } = request
      const turnId = method === "session/prompt" ? (turnIdIn(params) ?? (yield* randomHex(16))) : undefined
      const { reply, withdraw } = yield* peer.open(method, turnId ? withMeta(params, { turn: turnId }) : params)
      const post: Post = { request, sessionId: sessionIdIn(params), turnId, updates: [], withdraw }
      const exit = yield* Effect.acquireUseRelease(
        Effect.sync(() => posts.add(post)),
        () => Effect.exit(reply),
        () => Effect.sync(() => posts.delete(post)),
      )
      const response: RpcMessage = Exit.isSuccess(exit)
        ? { _tag: "Success", id, result: exit.value }
        : { _tag: "Failure", id, error: toRpcError(exit.cause) }
      return [...post.updates, response]
    })

    const notify = (method: string, params: unknown): Effect.Effect<void> => {
      if (method !== CANCEL_REQUEST) return peer.notify(method, [params])
      const post = isCancelParams(params) && [...posts].findLast(({ request }) => request.id === params.requestId)
      return post ? post.withdraw : Effect.void
    }

    return {
      exchange: (message) => {
        if (message._tag === "Request") return answer(message)
        return Effect.as(message._tag === "Notification" ? notify(message.method, message.params) : Effect.void, [])
      },
      isIdle: () => posts.size === 0,
    }
  },
)
