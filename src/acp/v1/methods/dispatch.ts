/**
 * The kinds of method in `index.ts`. A kind decides when its handler runs, and so which error a request gets when
 * several apply: no `initialize` yet, then no `sessionId`, then what each kind says.
 */
import { Effect, Ref, type Schema } from "effect"
import type { Credentials } from "../../../services/credentials.ts"
import type { Disk } from "../../../services/disk.ts"
import type { Host } from "../../../services/host.ts"
import type { Redactor } from "../../../services/redactor.ts"
import { notInitialized, type ProtocolError, type RequestError } from "../../rpc/errors.ts"
import type { KeyedQueue } from "../../rpc/keyed-queue.ts"
import { type Admission, type Answer, answerFirst, type Incoming, unlessWithdrawn } from "../../rpc/peer.ts"
import type { Attachment, AttachmentServices, HeldSession } from "../../sharing/attachment.ts"
import type { Attachments } from "../../sharing/attachments.ts"
import type { Caller, Client } from "../handshake.ts"
import { decodeParams, InSession, NoParams } from "../params.ts"

export type ConnectionServices = AttachmentServices | Credentials | Disk | Host | Redactor

/** What the methods of one connection share. */
export interface Connection extends Caller {
  /** Set by `initialize`. */
  readonly client: Ref.Ref<Client | undefined>
  readonly attachments: Attachments
  /** Keyed by session id. */
  readonly inOrder: KeyedQueue
}

/** Both functions run in the read loop, so in arrival order. What they give is forked. */
export interface Method {
  readonly name: string
  readonly request?: (call: Incoming, connection: Connection) => Admission<RequestError, ConnectionServices>
  readonly notification?: (params: unknown, connection: Connection) => Admission
}

export interface ClientRequest {
  readonly call: Incoming
  readonly client: Client
  readonly attachments: Attachments
}

export interface SessionRequest extends ClientRequest {
  readonly sessionId: string
  /** Runs `handle` if this process holds the session. Otherwise the request goes, as it came, to the one that does. */
  readonly atHolder: (handle: (held: HeldSession) => Admission) => Admission
}

const clientOf = (connection: Connection): Effect.Effect<Client, ProtocolError> =>
  Effect.flatMap(Ref.get(connection.client), (client) => (client ? Effect.succeed(client) : notInitialized()))

/** Needs no `initialize`, and ends before the next message is read. */
export const handshakeMethod = <Params>(
  name: string,
  schema: Schema.Decoder<Params>,
  handle: (params: Params, connection: Connection) => Answer<RequestError, ConnectionServices>,
): Method => ({
  name,
  request: (call, connection) =>
    answerFirst(Effect.flatMap(decodeParams(schema, call.params), (params) => handle(params, connection))),
})

/** Names no session. It runs beside all other requests, and is interrupted if the client takes it back. */
export const connectionMethod = <Params>(
  name: string,
  schema: Schema.Decoder<Params>,
  handle: (params: Params, request: ClientRequest) => Answer<RequestError, ConnectionServices>,
): Method => ({
  name,
  request: Effect.fnUntraced(function* (call, connection) {
    const request = { call, client: yield* clientOf(connection), attachments: connection.attachments }
    return unlessWithdrawn(
      call,
      Effect.flatMap(decodeParams(schema, call.params), (params) => handle(params, request)),
    )
  }),
})

/** Is admitted after the earlier messages for its session. Bad params are reported before an unknown session. */
export const sessionMethod = <Params>(
  name: string,
  schema: Schema.Decoder<Params>,
  handle: (params: Params, request: SessionRequest) => Admission<RequestError, ConnectionServices>,
): Method => ({
  name,
  request: Effect.fnUntraced(function* (call, connection) {
    const { attachments, inOrder } = connection
    const client = yield* clientOf(connection)
    const { sessionId } = yield* decodeParams(InSession, call.params)
    const atHolder: SessionRequest["atHolder"] = (handleHeld) =>
      Effect.flatMap(attachments.get(sessionId), (attachment) => attachment.request(call, handleHeld))
    const admission = Effect.flatMap(decodeParams(schema, call.params), (params) =>
      handle(params, { call, client, attachments, sessionId, atHolder }),
    )
    return Effect.flatten(inOrder(sessionId, admission))
  }),
})

/** A session method that is left wholly to the holder, params and all. An unknown session is reported first. */
export const holderMethod = <Params>(
  name: string,
  schema: Schema.Decoder<Params>,
  handle: (params: Params, held: HeldSession) => Admission,
): Method =>
  sessionMethod(name, NoParams, (raw, { atHolder }) =>
    atHolder((held) => Effect.flatMap(decodeParams(schema, raw), (params) => handle(params, held))),
  )

/** Takes effect after the earlier messages for its session. It has no answer, so a failure is dropped. */
export const sessionNotification = <Params extends typeof InSession.Type>(
  name: string,
  schema: Schema.Decoder<Params>,
  handle: (params: Params, attachment: Attachment) => Effect.Effect<void>,
): Method => ({
  name,
  notification: (raw, { attachments, inOrder }) =>
    Effect.map(decodeParams(schema, raw), (params) =>
      inOrder(
        params.sessionId,
        Effect.flatMap(attachments.get(params.sessionId), (attachment) => handle(params, attachment)),
      ),
    ),
})

/** A client hears the answer only after the updates that its request caused. */
export const afterUpdates = ({ feed }: HeldSession, result: object): Admission =>
  Effect.succeed(Effect.as(feed.flush, result))
