/** `tandem --acp --connect`: an editor on stdio, the agent behind a gateway, and nothing missed when the link drops. */
import { Effect, FiberSet, Scope } from "effect"
import { type ConnectionLost, notInitialized, type RequestError } from "../../acp/rpc/errors.ts"
import { forwardRequest, forwardTo } from "../../acp/rpc/forward.ts"
import { makeKeyedQueue } from "../../acp/rpc/keyed-queue.ts"
import {
  type Admission,
  type Answer,
  answerFirst,
  GRACE_MS,
  type Incoming,
  makePeer,
  type Peer,
} from "../../acp/rpc/peer.ts"
import { fieldsOf, turnIdIn, withMeta } from "../../acp/v1/meta.ts"
import { sessionIdIn } from "../../acp/v1/params.ts"
import { rootSessionId } from "../../acp/v1/updates/child-sessions.ts"
import { randomHex } from "../../domain/random.ts"
import type { Disk } from "../../services/disk.ts"
import type { Host } from "../../services/host.ts"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import type { Transport } from "../../services/transport.ts"
import { type FollowedSession, followSession } from "./followed-session.ts"
import { type GatewayLink, linkToGateway } from "./gateway-link.ts"
import { askingForTurnMarks, turnMarkIn, wantsTurnMarks } from "./turn-marks.ts"

const CREATES = new Set(["session/new", "session/fork"])
const OPENS = new Set(["session/load", "session/resume"])
const ENDS = new Set(["session/close", "session/delete"])

export const connectEditor = Effect.fnUntraced(function* (
  url: URL,
): Effect.fn.Return<void, never, Disk | Host | RpcCodec | Scope.Scope | Transport> {
  const scope = yield* Effect.scope
  const editor = yield* makePeer
  const clientId = yield* randomHex(16)
  const cancels = yield* FiberSet.make()
  const sessions = new Map<string | undefined, FollowedSession>()
  const queue = makeKeyedQueue()
  /** All of the editor's messages share one key, so that none overtakes another while the gateway is away. */
  const inOrder = <A, E, R>(step: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> => queue("editor", step)
  /** Set by `initialize`. */
  let link: GatewayLink | undefined
  const connected = Effect.suspend((): Effect.Effect<Peer, RequestError> => link?.connected ?? notInitialized())

  /** Has the editor sent what it missed in each session. */
  const resumeSessions = Effect.fnUntraced(function* (gateway: Peer): Effect.fn.Return<void, ConnectionLost> {
    for (const [id, session] of sessions) {
      yield* Effect.catchTag(gateway.request("session/resume", session.resumeParams()), "RemoteError", (error) =>
        Effect.sync(() => {
          sessions.delete(id)
          session.onLost(error)
        }),
      )
    }
  })

  const initialize = Effect.fnUntraced(function* (params: unknown) {
    const showsMarks = wantsTurnMarks(params)
    const toEditor = forwardTo(editor, (notification) => {
      sessions.get(rootSessionId(sessionIdIn(notification) ?? ""))?.onUpdate(notification)
      return showsMarks || turnMarkIn(notification) === undefined
    })
    const ownParams = withMeta(askingForTurnMarks(params), { client: clientId })
    link = yield* linkToGateway(url, toEditor, (gateway) =>
      Effect.tap(gateway.request("initialize", ownParams), resumeSessions(gateway)),
    ).pipe(Scope.provide(scope))
    // A login would store the key on this machine, where the gateway cannot use it.
    return { ...fieldsOf(link.introduction), authMethods: [] }
  })

  const cancel = (sessionId: string | undefined): Effect.Effect<void> =>
    Effect.suspend(() => {
      const send = Effect.flatMap(connected, (gateway) => gateway.notify("session/cancel", [{ sessionId }]))
      return Effect.asVoid(FiberSet.run(cancels, Effect.ignore(inOrder(send))))
    })

  /** The turn runs on without the connection, so if that is lost, its end is taken from the session's updates. */
  const prompt = Effect.fnUntraced(function* (gateway: Peer, call: Incoming, session: FollowedSession) {
    const turn = turnIdIn(call.params) ?? (yield* randomHex(16))
    const { outcome, cancelled, forget } = session.followPrompt(turn)
    const reply = yield* forwardRequest(gateway, { ...call, params: withMeta(call.params, { turn }) })
    // The cancel may have been lost with the connection, and the editor must not wait for a gateway that is gone.
    const answerCancel = Effect.race(call.withdrawn, cancelled).pipe(
      Effect.andThen(cancel(sessionIdIn(call.params))),
      Effect.andThen(Effect.sleep(GRACE_MS)),
      Effect.as({ stopReason: "cancelled" }),
    )
    const failIfGatewayStaysAway = Effect.forever(Effect.delay(connected, GRACE_MS))
    return reply.pipe(
      Effect.catchTag("ConnectionLost", () =>
        Effect.raceAllFirst([Effect.andThen(connected, outcome), answerCancel, failIfGatewayStaysAway]),
      ),
      Effect.ensuring(forget),
    )
  })

  const follow = (id: string | undefined, openParams: unknown): void => {
    if (id !== undefined) sessions.set(id, followSession(id, openParams))
  }

  /** Passes a request on, and keeps track of the sessions that it opens and ends. */
  const forward = Effect.fnUntraced(function* (given: Incoming): Effect.fn.Return<Answer, RequestError> {
    const gateway = yield* connected
    // An editor that quits leaves its turn running: that is what a gateway is for.
    const call = {
      ...given,
      withdrawn: Effect.tap(given.withdrawn, (why) => (why === "left" ? Effect.never : Effect.void)),
    }
    const id = sessionIdIn(call.params)
    const session = sessions.get(id)
    if (call.method === "session/prompt" && session) return yield* prompt(gateway, call, session)
    // A replay comes before the result, so the session is followed from now on.
    const isOpening = OPENS.has(call.method) && !session
    if (isOpening) follow(id, call.params)
    const reply = yield* forwardRequest(gateway, call)
    return reply.pipe(
      Effect.tapError(() => Effect.sync(() => isOpening && sessions.delete(id))),
      Effect.map((result) => {
        if (CREATES.has(call.method)) follow(sessionIdIn(result), call.params)
        if (ENDS.has(call.method)) sessions.delete(id)
        sessions.get(sessionIdIn(result) ?? id)?.onOpened(result)
        return result
      }),
    )
  })

  yield* editor.serve(
    {
      request: (call) => {
        const admission = Effect.suspend((): Admission<RequestError, Disk | Host | RpcCodec> =>
          call.method === "initialize" && !link ? answerFirst(initialize(call.params)) : forward(call),
        )
        return Effect.sync(() => Effect.flatten(inOrder(admission)))
      },
      notification: (method, params) => {
        if (method !== "session/cancel") return Effect.void
        const id = sessionIdIn(params)
        sessions.get(id)?.onCancel()
        return cancel(id)
      },
    },
    GRACE_MS,
  )
}, Effect.scoped)
