/** One connection's seats. A seat whose holder goes is taken again, by holding or relaying, unseen by the client. */
import { Deferred, Effect, Exit, Fiber, Result, Schedule, Scope } from "effect"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { EditorTimeouts } from "../../services/editor-timeouts.ts"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import { unknownSession } from "../../services/session-store.ts"
import { Sessions, type Setup } from "../../services/sessions.ts"
import type { RequestError } from "../rpc/errors.ts"
import type { Start } from "../v1/feed.ts"
import type { Client } from "../v1/handshake.ts"
import type { Attachment } from "./attachment.ts"
import { heldAttachment } from "./held-attachment.ts"
import { linkToHolder, relayedAttachment } from "./relayed-attachment.ts"

export type AttachmentServices = EditorTimeouts | RpcCodec | Sessions

export interface Attachments {
  readonly create: (client: Client, setup: Setup) => Effect.Effect<object, RequestError, AttachmentServices>
  readonly open: (
    client: Client,
    id: string,
    setup: Setup,
    start: Start,
    reopen: boolean,
  ) => Effect.Effect<object, RequestError, AttachmentServices>
  readonly has: (id: string) => boolean
  /** The seat in a session, once any take-over is done. */
  readonly seat: (id: string) => Effect.Effect<Attachment, RequestError>
  readonly leave: (id: string) => Effect.Effect<void>
}

const RETAKE_PAUSE_MS = 1000

/** A holder that is dying may accept a connection and then drop it. */
const untilAttached = <A, R>(attempt: Effect.Effect<A, RequestError, R>): Effect.Effect<A, RequestError, R> =>
  Effect.retry(attempt, {
    while: (error) => error._tag === "ConnectionLost",
    schedule: Schedule.spaced(10),
    times: 500,
  })

/** Releases what `attempt` acquired if it fails, and otherwise leaves that to the current scope. */
const tentatively = <A, E, R>(
  attempt: Effect.Effect<A, E, R>,
): Effect.Effect<A, E, Scope.Scope | Exclude<R, Scope.Scope>> =>
  Effect.flatMap(Effect.flatMap(Effect.scope, Scope.fork), (scope) =>
    Effect.onError(Scope.provide(attempt, scope), () => Scope.close(scope, Exit.void)),
  )

const take = (
  client: Client,
  sessionId: string,
  setup: Setup,
  from: Start,
  reopen: boolean,
): Effect.Effect<Attachment, RequestError, AttachmentServices | Scope.Scope> => {
  let start = from
  const attempt = Sessions.use((sessions) => sessions.open(sessionId, setup, reopen)).pipe(
    Effect.flatMap((session) => heldAttachment(session, client, start)),
    Effect.catchTag("HeldElsewhere", (held) => {
      const opening = {
        method: reopen ? "session/load" : "session/resume",
        sessionId,
        cwd: setup.cwd,
        after: typeof start === "string" ? undefined : start,
      }
      return relayedAttachment(held, client, opening, (position) => (start = position))
    }),
  )
  return untilAttached(tentatively(attempt))
}

export const removeSession = (
  client: Client,
  sessionId: string,
): Effect.Effect<unknown, RequestError, AttachmentServices> =>
  Sessions.use((sessions) => sessions.remove(sessionId)).pipe(
    Effect.catchTag("HeldElsewhere", (held) =>
      Effect.flatMap(linkToHolder(held, sessionId, client), (link) => link.ask("session/delete", { sessionId })),
    ),
    Effect.scoped,
    untilAttached,
  )

const isGone = (error: RequestError): boolean =>
  (error._tag === "SessionError" && error.reason === "unknown_session") ||
  (error._tag === "RemoteError" && error.code === RPC_CODE.not_found)

export const makeAttachments: Effect.Effect<Attachments, never, Scope.Scope> = Effect.gen(function* () {
  const scope = yield* Effect.scope
  interface Place {
    current: Deferred.Deferred<Attachment, RequestError>
    fiber?: Fiber.Fiber<unknown, unknown>
  }
  const places = new Map<string, Place>()

  /** Takes a seat in a fiber that keeps it, and gives the first one. */
  const keep = Effect.fnUntraced(function* (
    client: Client,
    setup: Setup,
    first: Effect.Effect<readonly [string, Attachment], RequestError, AttachmentServices | Scope.Scope>,
  ) {
    const place: Place = { current: Deferred.makeUnsafe() }
    const seated = place.current
    const sit = (seat: Attachment): Effect.Effect<Start> =>
      Deferred.succeed(place.current, seat).pipe(
        Effect.andThen(seat.lost),
        Effect.map(() => {
          place.current = Deferred.makeUnsafe()
          return seat.position()
        }),
      )

    let sessionId = ""
    const keeper = Effect.gen(function* () {
      let start = yield* Effect.scoped(
        Effect.flatMap(first, ([id, seat]) => {
          sessionId = id
          places.set(id, place)
          return sit(seat)
        }),
      )
      while (true) {
        const outcome = yield* Effect.result(
          Effect.scoped(Effect.flatMap(take(client, sessionId, setup, start, false), sit)),
        )
        if (Result.isSuccess(outcome)) start = outcome.success
        else if (isGone(outcome.failure)) return yield* outcome.failure
        else {
          yield* Deferred.fail(place.current, outcome.failure)
          place.current = Deferred.makeUnsafe()
          yield* Effect.sleep(RETAKE_PAUSE_MS)
        }
      }
    }).pipe(
      Effect.onError((cause) =>
        Effect.suspend(() => {
          if (places.get(sessionId) === place) places.delete(sessionId)
          return Deferred.failCause(place.current, cause)
        }),
      ),
    )
    const fiber = yield* Effect.forkIn(keeper, scope, { startImmediately: true })
    place.fiber = fiber
    const seat = yield* Effect.onInterrupt(Deferred.await(seated), () => Fiber.interrupt(fiber))
    return { sessionId, seat }
  })

  return {
    create: Effect.fnUntraced(function* (client, setup) {
      const first = Effect.gen(function* () {
        const session = yield* (yield* Sessions).create(setup)
        return [session.id, yield* heldAttachment(session, client, "now")] as const
      })
      const { sessionId, seat } = yield* keep(client, setup, first)
      return { sessionId, ...seat.greeting }
    }),
    open: (client, id, setup, start, reopen) => {
      const first = Effect.map(take(client, id, setup, start, reopen), (seat) => [id, seat] as const)
      return Effect.map(keep(client, setup, first), ({ seat }) => seat.greeting)
    },
    has: (id) => places.has(id),
    seat: (id) =>
      Effect.suspend(() => {
        const place = places.get(id)
        return place ? Deferred.await(place.current) : Effect.fail(unknownSession(id))
      }),
    leave: (id) =>
      Effect.suspend(() => {
        const fiber = places.get(id)?.fiber
        places.delete(id)
        return fiber ? Fiber.interrupt(fiber) : Effect.void
      }),
  }
})
