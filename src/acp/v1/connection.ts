/** The agent's side of one ACP connection: which method goes where, and in what order. */
import { Effect, FiberSet, Schema, type Scope } from "effect"
import { randomHex } from "../../domain/random.ts"
import { Credentials } from "../../services/credentials.ts"
import type { Disk } from "../../services/disk.ts"
import { Flags, LoginCommand } from "../../services/flags.ts"
import { Host } from "../../services/host.ts"
import type { Transport } from "../../services/transport.ts"
import { invalidParams, methodNotFound, ProtocolError, type RequestError } from "../rpc/errors.ts"
import { makeKeyedQueue } from "../rpc/keyed-queue.ts"
import { type Answer, GRACE_MS, type Incoming, makePeer, unlessWithdrawn } from "../rpc/peer.ts"
import { type AttachmentServices, makeAttachments, removeSession } from "../sharing/attachments.ts"
import { startOf } from "../sharing/held-attachment.ts"
import { PING } from "../sharing/relayed-attachment.ts"
import { abilitiesIn, type Client, introduction, LOGIN_METHOD } from "./handshake.ts"
import { listSessions } from "./listing.ts"
import { decodeParams, dig, InSession, promptIn, setupIn, textAt } from "./params.ts"

export type ConnectionServices = AttachmentServices | Credentials | Disk | Host

/**
 * An `owner`'s turns are cancelled when it goes, as an editor's are. A `guest`'s run on, as a phone's do. A
 * `relay` is a guest that speaks for a client of another process.
 */
export type Standing = "owner" | "guest" | "relay"

const Initialize = Schema.Struct({ protocolVersion: Schema.Union([Schema.Finite, Schema.String]) })

const authenticate = Effect.fnUntraced(function* (params: unknown) {
  const { methodId } = yield* decodeParams(Schema.Struct({ methodId: Schema.String }), params)
  if (methodId !== LOGIN_METHOD) return yield* invalidParams(`There is no login method ${JSON.stringify(methodId)}.`)
  yield* (yield* Credentials).required
  return {}
})

/** Serves one client until its input ends. */
export const serveConnection = Effect.fnUntraced(function* (
  standing: Standing,
): Effect.fn.Return<void, never, ConnectionServices | Scope.Scope | Transport> {
  const [host, flags, peer, attachments] = [yield* Host, yield* Flags, yield* makePeer, yield* makeAttachments]
  const cancels = yield* FiberSet.make()
  const ownId = yield* randomHex(16)
  const inQueue = makeKeyedQueue()
  let introduced: Client | undefined

  const initialize = Effect.fnUntraced(function* (params: unknown) {
    yield* decodeParams(Initialize, params)
    const capabilities = dig(params, "clientCapabilities")
    const isRelay = standing === "relay"
    const relayed = (key: string): boolean => dig(params, "_meta", "tandem", "relay", key) === true
    const halfDuplex = isRelay ? relayed("halfDuplex") : peer.halfDuplex
    const id = textAt(params, "_meta", "tandem", "client") ?? ownId
    introduced = {
      peer,
      id,
      capabilities,
      can: abilitiesIn(capabilities, halfDuplex),
      halfDuplex,
      isRelay,
      yes: isRelay ? relayed("yes") : flags.yes,
    }
    return introduction(capabilities, host.version, yield* LoginCommand)
  })

  type Step = Effect.Effect<Answer<ConnectionServices>, RequestError, ConnectionServices>
  type SessionMethod = (call: Incoming, id: string, client: Client) => Step

  const toAttachment: SessionMethod = (call, id) => Effect.flatMap(attachments.seat(id), (seat) => seat.request(call))
  /** A step that holds its lane until it has its result. */
  const whole = (answer: Answer<ConnectionServices>): Step => Effect.map(answer, Effect.succeed)

  const attach: SessionMethod = Effect.fnUntraced(function* (call, id, client) {
    const setup = yield* setupIn(call.params)
    if (attachments.has(id)) return yield* whole(Effect.flatten(toAttachment(call, id, client)))
    return yield* whole(
      unlessWithdrawn(call, attachments.open(client, id, setup, startOf(call), call.method === "session/load")),
    )
  })

  const sessionMethods = new Map<string, SessionMethod>([
    ["session/load", attach],
    ["session/resume", attach],
    // Its params are checked first, so that a bad prompt is named as such whatever the session.
    ["session/prompt", (call, id, client) => Effect.andThen(promptIn(call.params), toAttachment(call, id, client))],
    ["_session/steering", toAttachment],
    ["session/set_mode", toAttachment],
    ["session/set_config_option", toAttachment],
    [
      "session/close",
      (call, id, client) => whole(Effect.tap(Effect.flatten(toAttachment(call, id, client)), attachments.leave(id))),
    ],
    ["session/delete", (_, id, client) => whole(Effect.as(removeSession(client, id), {}))],
  ])
  const otherMethods = new Map<string, (params: unknown, client: Client) => Answer<ConnectionServices>>([
    ["session/new", (params, client) => Effect.flatMap(setupIn(params), (setup) => attachments.create(client, setup))],
    ["session/list", listSessions],
    ["authenticate", authenticate],
    ["logout", () => Credentials.use(({ clear }) => Effect.as(clear, {}))],
    [PING, () => Effect.succeed({})],
  ])

  const request = Effect.fnUntraced(function* (
    call: Incoming,
  ): Effect.fn.Return<Answer<ConnectionServices>, RequestError> {
    if (call.method === "initialize") return Effect.succeed(yield* initialize(call.params))
    const inSession = sessionMethods.get(call.method)
    const other = otherMethods.get(call.method)
    const client = introduced
    if (client && other) return unlessWithdrawn(call, other(call.params, client))
    if (client && inSession) {
      const { sessionId } = yield* decodeParams(InSession, call.params)
      const step = Effect.suspend(() => inSession(call, sessionId, client))
      return Effect.flatten(inQueue(sessionId, step))
    }
    if (!inSession && !other) return yield* methodNotFound(call.method)
    return yield* new ProtocolError({ reason: "not_initialized", message: "Call initialize first." })
  })

  const notification = (method: string, params: unknown): Effect.Effect<void> => {
    const id = textAt(params, "sessionId")
    if (method !== "session/cancel" || id === undefined)
      return Effect.logWarning(`Ignored the notification ${JSON.stringify(method)}.`)
    const cancel = Effect.flatMap(attachments.seat(id), (seat) => seat.cancel)
    return Effect.asVoid(FiberSet.run(cancels, Effect.ignore(inQueue(id, cancel))))
  }

  yield* peer.serve({ request, notification }, standing === "owner" ? GRACE_MS : 0)
}, Effect.scoped)
