/** One ACP connection as plain HTTP callers use it: a message in, and all that it produced out. */
import { Effect, Exit, type Scope } from "effect"
import { methodNotFound, toRpcError } from "../../acp/rpc/errors.ts"
import { makePeer } from "../../acp/rpc/peer.ts"
import { type ConnectionServices, serveConnection } from "../../acp/v1/connection.ts"
import { memoryTransports } from "../../layers/transport/memory.ts"
import type { RpcMessage } from "../../services/rpc-codec.ts"
import { Transport } from "../../services/transport.ts"
import { askingForTurnMarks, dig, turnMarkIn, wantsTurnMarks } from "./turn-marks.ts"

type Request = Extract<RpcMessage, { _tag: "Request" }>

export type Exchange = (message: RpcMessage) => Effect.Effect<ReadonlyArray<RpcMessage>>

interface Post {
  readonly request: Request
  readonly messages: Array<RpcMessage>
  readonly withdraw: Effect.Effect<void>
  /** For a prompt, how far its turn has got. */
  turn: "queued" | "running" | "over"
}

const sessionOf = (params: unknown): unknown => dig(params, "sessionId")

/** Which of a session's open requests caused an update. Nothing is kept for a caller that is not there. */
const causeOf = (notification: unknown, posts: ReadonlyArray<Post>): Post | undefined => {
  const calling = (pattern: RegExp): Post | undefined => posts.find(({ request }) => pattern.test(request.method))
  const prompt = (turn: Post["turn"]): Post | undefined =>
    posts.find((post) => post.request.method === "session/prompt" && post.turn === turn)
  const [mark, kind] = [turnMarkIn(notification), String(dig(notification, "update", "sessionUpdate"))]
  const load = calling(/^session\/load$/)
  if (load) return load
  if (mark !== undefined) {
    const starts = dig(mark, "running") === true
    if (starts && dig(mark, "own") !== true) return undefined
    const post = prompt(starts ? "queued" : "running")
    if (post) post.turn = starts ? "running" : "over"
    return post
  }
  if (/^(current_mode|config_option)_update$/.test(kind)) return calling(/^session\/set_/) ?? prompt("running")
  // A prompt brings the title and the list of commands just before or after its turn.
  const isAroundTurn = /^(session_info|available_commands)_update$/.test(kind)
  return prompt("running") ?? (isAroundTurn ? calling(/^session\/prompt$/) : undefined)
}

/** Callers may use the same id at once, so each request gets an id of our own on the way in. */
export const openHalfDuplex: Effect.Effect<Exchange, never, ConnectionServices | Scope.Scope> = Effect.gen(
  function* () {
    const { agent, client } = yield* memoryTransports(true)
    yield* Effect.forkScoped(Effect.provideService(serveConnection("guest"), Transport, agent))
    const peer = yield* Effect.provideService(makePeer, Transport, client)
    const posts = new Set<Post>()
    let showsMarks = false

    yield* Effect.forkScoped(
      peer.serve({
        request: ({ method }) => Effect.fail(methodNotFound(method)),
        notification: (method, params) =>
          Effect.sync(() => {
            const inSession = [...posts].filter(({ request }) => sessionOf(request.params) === sessionOf(params))
            const cause = causeOf(params, inSession)
            if (showsMarks || turnMarkIn(params) === undefined)
              cause?.messages.push({ _tag: "Notification", method, params })
          }),
      }),
    )

    const relay = Effect.fnUntraced(function* (request: Request) {
      const isHello = request.method === "initialize"
      if (isHello) showsMarks = wantsTurnMarks(request.params)
      const params = isHello ? askingForTurnMarks(request.params) : request.params
      const { reply, withdraw } = yield* peer.open(request.method, params)
      const post: Post = { request, messages: [], withdraw, turn: "queued" }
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
      return message._tag === "Request" ? relay(message) : Effect.succeed([])
    }
  },
)
