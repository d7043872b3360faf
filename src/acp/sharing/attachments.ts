/**
 * The sessions that one connection has open. When a session's holder goes, the client is attached again, as the new
 * holder or as a relay to it, and its updates go on where they stopped.
 */
import { Deferred, Effect, Exit, FiberMap, Schedule, Scope } from "effect"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { SessionError, unknownSession } from "../../services/session-store.ts"
import { Sessions, type Setup } from "../../services/sessions.ts"
import type { RequestError } from "../rpc/errors.ts"
import type { Client } from "../v1/handshake.ts"
import type { Position, SessionUpdate } from "../v1/wire.ts"
import type { Attachment, AttachmentServices, Opening } from "./attachment.ts"
import { heldAttachment } from "./held-attachment.ts"
import { retryWhileHolderDies } from "./holder-link.ts"
import { relayedAttachment } from "./relayed-attachment.ts"
import { removeSession } from "./unattached.ts"

export interface Attachments {
  /** These two give the result for the client. */
  readonly create: (client: Client, setup: Setup) => Effect.Effect<object, RequestError, AttachmentServices>
  readonly open: (opening: Opening) => Effect.Effect<object, RequestError, AttachmentServices>
  readonly has: (sessionId: string) => boolean
  /** What the client brings to the session at a take-over from now on. */
  readonly replaceSetup: (sessionId: string, setup: Setup) => void
  /** During a take-over, this waits for its outcome. */
  readonly get: (sessionId: string) => Effect.Effect<Attachment, RequestError>
  readonly leave: (sessionId: string) => Effect.Effect<void>
  /** Deletes a session, attached or not. Its other clients are told. */
  readonly remove: (client: Client, sessionId: string) => Effect.Effect<unknown, RequestError, AttachmentServices>
}

/** Makes an attachment that lasts as long as its scope. */
type Attach = Effect.Effect<Attachment, RequestError, AttachmentServices | Scope.Scope>

const REATTACH_PAUSE_MS = 1000

/** Releases what `attempt` acquired if it fails, and otherwise leaves that to the current scope. */
const releaseOnFailure = (attempt: Attach): Attach =>
  Effect.flatMap(Effect.flatMap(Effect.scope, Scope.fork), (scope) =>
    Effect.onError(Scope.provide(attempt, scope), () => Scope.close(scope, Exit.void)),
  )

/** Holds the session, or else relays to its holder. Each attempt starts after the updates that the last passed on. */
const attach = (opening: Opening): Attach => {
  const { client, sessionId, setup, reopen } = opening
  let { start } = opening
  return Sessions.use((sessions) => sessions.open(sessionId, setup, reopen)).pipe(
    Effect.flatMap((session) => heldAttachment(session, client, start)),
    Effect.catchTag("HeldElsewhere", (held) =>
      relayedAttachment(held, { ...opening, start }, (position) => (start = position)),
    ),
    releaseOnFailure,
    retryWhileHolderDies,
  )
}

const DELETED = "This session was deleted."

/** A relay finds out for itself, and tells its own client. */
const tellOfDeletion = ({ peer, can, isRelay, halfDuplex }: Client, sessionId: string): Effect.Effect<void> => {
  const update: SessionUpdate = can.notices
    ? { sessionUpdate: "notice", severity: "warning", title: DELETED }
    : { sessionUpdate: "agent_message_chunk", content: { type: "text", text: `\n\n${DELETED}\n\n` } }
  return isRelay || halfDuplex ? Effect.void : peer.notify("session/update", [{ sessionId, update }])
}

const isSessionGone = (error: RequestError): boolean =>
  (error._tag === "SessionError" && error.reason === "unknown_session") ||
  (error._tag === "RemoteError" && error.code === RPC_CODE.not_found)

export const makeAttachments: Effect.Effect<Attachments, never, Scope.Scope> = Effect.gen(function* () {
  /** By session: the fiber that keeps the client attached, and the attachment that it has made or is making. */
  const fibers = yield* FiberMap.make<string>()
  const current = new Map<string, Deferred.Deferred<Attachment, RequestError>>()
  const setups = new Map<string, Setup>()
  /** The sessions that this client is deleting or has deleted. */
  const removing = new Set<string>()
  /** The sessions that another client deleted while this one had them open. */
  const deleted = new Set<string>()

  /** A session is also gone for a client when it was closed, so the store is asked whether it is still there. */
  const noteIfDeleted = Effect.fnUntraced(function* (client: Client, sessionId: string) {
    if (removing.has(sessionId) || (yield* Effect.isSuccess((yield* Sessions).locate(sessionId)))) return
    deleted.add(sessionId)
    yield* tellOfDeletion(client, sessionId)
  })

  /** Tells the requests that wait for a session's attachment how it went. */
  const settle = (sessionId: string, outcome: Exit.Exit<Attachment, RequestError>): Effect.Effect<unknown> =>
    Effect.suspend(() => {
      const awaited = current.get(sessionId)
      return awaited ? Deferred.done(awaited, outcome) : Effect.void
    })
  /** Makes further requests wait for the next attachment. */
  const reset = (sessionId: string): Effect.Effect<void> =>
    Effect.sync(() => void current.set(sessionId, Deferred.makeUnsafe()))

  /** Serves requests with `attachment` until its holder goes, and gives the position that the client reached. */
  const useUntilLost = Effect.fnUntraced(function* (attachment: Attachment): Effect.fn.Return<Position> {
    yield* settle(attachment.sessionId, Exit.succeed(attachment))
    yield* attachment.lost
    yield* reset(attachment.sessionId)
    return attachment.position()
  })

  /** Attaches again, for as long as the session exists. A failed attempt fails the requests that waited for it. */
  const reattachUntilLost = (opening: Opening): Effect.Effect<Position, RequestError, AttachmentServices> =>
    attach(opening).pipe(
      Effect.flatMap(useUntilLost),
      Effect.scoped,
      Effect.tapError((error) =>
        isSessionGone(error)
          ? Effect.void
          : Effect.andThen(settle(opening.sessionId, Exit.fail(error)), reset(opening.sessionId)),
      ),
      Effect.retry({ until: isSessionGone, schedule: Schedule.spaced(REATTACH_PAUSE_MS) }),
    )

  /** Makes the first attachment, and hands it with its scope to a fiber that keeps the client attached. */
  const keepAttached = Effect.fnUntraced(function* (client: Client, setup: Setup, attachFirst: Attach) {
    const scope = yield* Scope.make()
    const first = yield* Effect.interruptible(Scope.provide(attachFirst, scope)).pipe(
      Effect.onError((cause) => Scope.close(scope, Exit.failCause(cause))),
    )
    const { sessionId } = first
    const stayAttached = Effect.gen(function* () {
      let start = yield* Scope.use(useUntilLost(first), scope)
      while (true)
        start = yield* reattachUntilLost({
          client,
          sessionId,
          setup: setups.get(sessionId) ?? setup,
          start,
          reopen: false,
        })
    }).pipe(
      Effect.tapError(() => noteIfDeleted(client, sessionId)),
      Effect.onError((cause) => Effect.map(settle(sessionId, Exit.failCause(cause)), () => current.delete(sessionId))),
    )
    setups.delete(sessionId)
    yield* reset(sessionId)
    yield* FiberMap.run(fibers, sessionId, stayAttached)
    return first
  }, Effect.uninterruptible)

  return {
    create: (client, setup) => {
      const attachToNew = Effect.flatMap(
        Sessions.use((sessions) => sessions.create(setup)),
        (session) => heldAttachment(session, client, "now"),
      )
      return Effect.map(keepAttached(client, setup, attachToNew), ({ sessionId, greeting }) => ({
        sessionId,
        ...greeting,
      }))
    },
    open: (opening) =>
      Effect.map(keepAttached(opening.client, opening.setup, attach(opening)), ({ greeting }) => greeting),
    replaceSetup: (sessionId, setup) => void setups.set(sessionId, setup),
    has: (sessionId) => current.has(sessionId),
    get: (sessionId) =>
      Effect.suspend(() => {
        const attachment = current.get(sessionId)
        if (deleted.has(sessionId))
          return Effect.fail(new SessionError({ reason: "unknown_session", sessionId, message: DELETED }))
        return attachment ? Deferred.await(attachment) : Effect.fail(unknownSession(sessionId))
      }),
    leave: (sessionId) => FiberMap.remove(fibers, sessionId),
    remove: (client, sessionId) =>
      Effect.suspend(() => {
        if (current.has(sessionId)) removing.add(sessionId)
        return Effect.onError(removeSession(client, sessionId), () => Effect.sync(() => removing.delete(sessionId)))
      }),
  }
})
