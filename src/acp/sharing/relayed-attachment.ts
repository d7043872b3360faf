/** A seat in a session that another process holds, reached over that process's socket. */
import { Deferred, Effect, Fiber, Predicate, type Scope } from "effect"
import { HOLDER_SILENCE_MS } from "../../domain/limits.ts"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import { type HeldElsewhere, heldElsewhere } from "../../services/session-locks.ts"
import { SessionError } from "../../services/session-store.ts"
import { Transport } from "../../services/transport.ts"
import type { ConnectionLost, RemoteError } from "../rpc/errors.ts"
import { forwardRequest, forwardTo } from "../rpc/forward.ts"
import { type Incoming, makePeer } from "../rpc/peer.ts"
import { type Client, SHARING_VERSION } from "../v1/handshake.ts"
import { dig, positionIn, textAt } from "../v1/params.ts"
import type { Position } from "../v1/wire.ts"
import type { Attachment } from "./attachment.ts"

export const PING = "_tandem/ping"
const PING_EVERY_MS = 500

type RelayError = RemoteError | ConnectionLost | SessionError

export interface HolderLink extends Pick<Attachment, "cancel" | "lost"> {
  readonly request: (call: Incoming) => Effect.Effect<Effect.Effect<unknown, RelayError>>
  readonly ask: (method: string, params: unknown) => Effect.Effect<unknown, RelayError>
}

/** Connects to a holder and introduces `client` to it. `onPosition` hears of each update that is passed on. */
export const linkToHolder = Effect.fnUntraced(function* (
  held: HeldElsewhere,
  sessionId: string,
  client: Client,
  onPosition: (position: Position) => void = () => {},
): Effect.fn.Return<HolderLink, RelayError, RpcCodec | Scope.Scope> {
  if (!held.dial) return yield* heldElsewhere(sessionId, held)
  const holder = yield* Effect.provideService(makePeer, Transport, yield* held.dial)
  let heard = 0
  let isBackedUp = false
  const { notification, request } = forwardTo(client.peer, (params) => {
    const position = positionIn(params, "at")
    if (position) onPosition(position)
    return true
  })
  const reading = yield* Effect.forkScoped(
    holder.serve({
      request,
      notification: (method, params) =>
        Effect.suspend(() => {
          isBackedUp = true
          return Effect.map(notification(method, params), () => {
            heard++
            isBackedUp = false
          })
        }),
    }),
  )

  // Beats are counted rather than time, so that this process being suspended is not blamed on the holder.
  const silence = Effect.gen(function* () {
    let beats = 0
    while (beats * PING_EVERY_MS < HOLDER_SILENCE_MS) {
      const last = heard
      if (beats === 1) yield* Effect.forkChild(Effect.map(Effect.exit(holder.request(PING, {})), () => heard++))
      yield* Effect.sleep(PING_EVERY_MS)
      beats = heard === last && !isBackedUp ? beats + 1 : 0
    }
    const message = `The process that holds this session (${held.holder}) has not answered for ${HOLDER_SILENCE_MS / 1000} s. Resume it or end it.`
    return yield* new SessionError({ reason: "holder_silent", sessionId, message })
  })
  const watched: HolderLink["request"] = (call) =>
    Effect.gen(function* () {
      // A holder that wakes up must not act on a request that has already failed here.
      const givenUp = yield* Deferred.make<"asked">()
      const reply = yield* forwardRequest(holder, {
        ...call,
        withdrawn: Effect.race(call.withdrawn, Deferred.await(givenUp)),
      })
      return Effect.raceFirst(
        reply,
        Effect.tapError(silence, () => Effect.andThen(Deferred.succeed(givenUp, "asked"), Effect.yieldNow)),
      )
    })
  const ask: HolderLink["ask"] = (method, params) =>
    Effect.flatten(watched({ method, params, withdrawn: Effect.never }))

  const relay = { sharing: SHARING_VERSION, yes: client.yes, halfDuplex: client.halfDuplex }
  const hello = yield* ask("initialize", {
    protocolVersion: 1,
    clientCapabilities: client.capabilities,
    _meta: { tandem: { client: client.id, relay } },
  })
  if (dig(hello, "_meta", "tandem", "sharing") !== SHARING_VERSION) {
    const version = textAt(hello, "agentInfo", "version") ?? "of an unknown version"
    const message = `This session is held by Tandem ${version} (${held.holder}), which this version cannot share with. Close the session there first.`
    return yield* new SessionError({ reason: "holder_incompatible", sessionId, message })
  }
  return {
    request: watched,
    ask,
    cancel: holder.notify("session/cancel", [{ sessionId }]),
    lost: Effect.asVoid(Fiber.await(reading)),
  }
})

/** `onPosition` is told how far the client has got even if this fails, since a replay may be cut halfway. */
export const relayedAttachment = Effect.fnUntraced(function* (
  held: HeldElsewhere,
  client: Client,
  opening: {
    readonly method: string
    readonly sessionId: string
    readonly cwd: string
    readonly after: Position | undefined
  },
  onPosition: (position: Position) => void,
): Effect.fn.Return<Attachment, RelayError, RpcCodec | Scope.Scope> {
  const { method, sessionId, cwd, after } = opening
  let position = after
  const link = yield* linkToHolder(held, sessionId, client, (next) => {
    position = next
    onPosition(next)
  })
  // The holder keeps its own servers and folders. This client's are used if it takes over.
  const greeting = yield* link.ask(method, { sessionId, cwd, _meta: { tandem: { after } } })
  position ??= positionIn(greeting, "at")
  const holderLost = new SessionError({
    reason: "holder_lost",
    sessionId,
    message: `The process that held this session (${held.holder}) ended before it answered. The request was not sent again.`,
  })
  return {
    ...link,
    greeting: Predicate.isObject(greeting) ? greeting : {},
    request: (call) =>
      Effect.map(
        link.request(call),
        Effect.catchTag("ConnectionLost", () => Effect.fail(holderLost)),
      ),
    position: () => position ?? [0, 0],
  }
})
