/** `tandem --acp --connect`: an editor on stdio, the agent behind a gateway, and a connection that mends itself. */
import { Deferred, Effect, Fiber, FiberSet, Predicate, Result, type Scope, Stream } from "effect"
import { ConnectionLost, ProtocolError, type RequestError } from "../../acp/rpc/errors.ts"
import { forwardRequest, forwardTo } from "../../acp/rpc/forward.ts"
import { makeKeyedQueue } from "../../acp/rpc/keyed-queue.ts"
import { type Answer, GRACE_MS, type Incoming, makePeer, type Peer } from "../../acp/rpc/peer.ts"
import { dig } from "../../acp/v1/params.ts"
import { RECONNECT_WAIT_MS } from "../../domain/limits.ts"
import { randomHex } from "../../domain/random.ts"
import type { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import { Transport } from "../../services/transport.ts"
import { askingForTurnMarks, merged, turnMarkIn, wantsTurnMarks } from "../gateway/turn-marks.ts"
import { dial } from "./dial.ts"
import { type FollowedSession, followSession } from "./followed-session.ts"

const MAX_REDIAL_MS = 5000

export const connectEditor = Effect.fnUntraced(function* (
  url: URL,
): Effect.fn.Return<void, never, Disk | Host | RpcCodec | Scope.Scope | Transport> {
  const [editor, client, fibers] = [yield* makePeer, yield* randomHex(16), yield* FiberSet.make()]
  const sessions = new Map<unknown, FollowedSession>()
  const inQueue = makeKeyedQueue()
  /** All of the editor's messages share one lane, so that none overtakes another while the gateway is away. */
  const inOrder = <A, E, R>(step: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> => inQueue("editor", step)
  /** The gateway, once it is connected and every session has caught up. Absent before `initialize`. */
  let upstream: Deferred.Deferred<Peer> | undefined
  let trouble = "The connection to the gateway was lost."

  /** Stays connected for good, unless the very first attempt fails. */
  const keepConnected = Effect.fnUntraced(function* (
    params: unknown,
    introduced: Deferred.Deferred<unknown, RequestError>,
  ) {
    const handlers = forwardTo(editor, (notification) => {
      sessions.get(dig(notification, "sessionId"))?.note(notification)
      return turnMarkIn(notification) === undefined || wantsTurnMarks(params)
    })
    let pause = 0

    const connection = Effect.gen(function* () {
      const transport = yield* dial(url)
      // Whatever fails with this connection must already find the wait for the next one.
      const awaitNext = Effect.sync(() => {
        if (upstream && Deferred.isDoneUnsafe(upstream)) upstream = Deferred.makeUnsafe()
      })
      const lines = Stream.onEnd(transport.lines, awaitNext)
      const gateway = yield* Effect.provideService(makePeer, Transport, { ...transport, lines })
      const reading = yield* Effect.forkScoped(gateway.serve(handlers))
      const hello = yield* gateway.request(
        "initialize",
        merged(askingForTurnMarks(params), { _meta: { tandem: { client } } }),
      )
      for (const [id, session] of sessions) {
        yield* Effect.catchTag(gateway.request("session/resume", session.resumption()), "RemoteError", (error) =>
          Effect.sync(() => {
            sessions.delete(id)
            session.lose(error)
          }),
        )
      }
      pause = 0
      upstream ??= Deferred.makeUnsafe()
      yield* Deferred.succeed(upstream, gateway)
      // A login would store the key on this machine, where the gateway cannot use it.
      yield* Deferred.succeed(introduced, merged(hello, { authMethods: [] }))
      yield* Fiber.await(reading)
      yield* awaitNext
    }).pipe(Effect.scoped)

    while (true) {
      const outcome = yield* Effect.result(connection)
      if (Result.isFailure(outcome)) {
        if (yield* Deferred.fail(introduced, outcome.failure)) return
        trouble = outcome.failure.message
      }
      pause = Math.min(pause * 2 + 50, MAX_REDIAL_MS)
      yield* Effect.sleep(pause)
    }
  })

  const connected = Effect.suspend((): Effect.Effect<Peer, RequestError> => {
    if (upstream === undefined)
      return Effect.fail(new ProtocolError({ reason: "not_initialized", message: "Call initialize first." }))
    return Effect.timeoutOrElse(Deferred.await(upstream), {
      duration: RECONNECT_WAIT_MS,
      orElse: () => Effect.fail(new ConnectionLost({ message: trouble })),
    })
  })
  const cancel = (sessionId: unknown): Effect.Effect<void> =>
    Effect.suspend(() => {
      const send = Effect.flatMap(connected, (gateway) => gateway.notify("session/cancel", [{ sessionId }]))
      return Effect.asVoid(FiberSet.run(fibers, Effect.ignore(inOrder(send))))
    })

  /** The turn runs on without the connection, so its end is taken from the session's updates. */
  const prompt = Effect.fnUntraced(function* (gateway: Peer, call: Incoming, session: FollowedSession) {
    const { outcome, cancelled, forget } = session.followPrompt()
    const reply = yield* forwardRequest(gateway, call)
    // The cancel may have been lost with the connection, and the editor must not wait for a gateway that is gone.
    const obey = Effect.race(call.withdrawn, cancelled).pipe(
      Effect.andThen(cancel(dig(call.params, "sessionId"))),
      Effect.andThen(Effect.sleep(GRACE_MS)),
      Effect.as({ stopReason: "cancelled" }),
    )
    const staysAway = Effect.forever(Effect.delay(connected, GRACE_MS))
    return reply.pipe(
      Effect.catchTag("ConnectionLost", () =>
        Effect.raceAllFirst([Effect.andThen(connected, outcome), obey, staysAway]),
      ),
      Effect.ensuring(forget),
    )
  })

  const follow = (id: unknown, opening: unknown): void => {
    if (Predicate.isString(id)) sessions.set(id, followSession(id, opening))
  }

  const forward = Effect.fnUntraced(function* (given: Incoming): Effect.fn.Return<Answer, RequestError> {
    const gateway = yield* connected
    // An editor that quits leaves its turn running: that is what a gateway is for.
    const call = {
      ...given,
      withdrawn: Effect.tap(given.withdrawn, (why) => (why === "left" ? Effect.never : Effect.void)),
    }
    const id = dig(call.params, "sessionId")
    const session = sessions.get(id)
    if (call.method === "session/prompt" && session) return yield* prompt(gateway, call, session)
    const attaches = /^session\/(load|resume)$/.test(call.method) && !session
    if (attaches) follow(id, call.params)
    return (yield* forwardRequest(gateway, call)).pipe(
      Effect.tapError(() => Effect.sync(() => attaches && sessions.delete(id))),
      Effect.map((result) => {
        if (call.method === "session/new") follow(dig(result, "sessionId"), call.params)
        if (/^session\/(close|delete)$/.test(call.method)) sessions.delete(id)
        sessions.get(dig(result, "sessionId") ?? id)?.start(result)
        return result
      }),
    )
  })

  const initialize = Effect.fnUntraced(function* (call: Incoming) {
    const introduced = yield* Deferred.make<unknown, RequestError>()
    yield* FiberSet.run(fibers, keepConnected(call.params, introduced))
    return Effect.succeed(yield* Deferred.await(introduced))
  })

  yield* editor.serve(
    {
      request: (call) => {
        const step = Effect.suspend(() =>
          call.method === "initialize" && !upstream ? initialize(call) : forward(call),
        )
        return Effect.sync(() => Effect.flatten(inOrder(step)))
      },
      notification: (method, params) => {
        if (method !== "session/cancel") return Effect.void
        const id = dig(params, "sessionId")
        sessions.get(id)?.cancel()
        return cancel(id)
      },
    },
    GRACE_MS,
  )
}, Effect.scoped)
