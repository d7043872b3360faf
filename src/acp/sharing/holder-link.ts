/** A connection to the process that holds a session. A request over it fails rather than wait for a stopped holder. */
import { Deferred, Effect, Fiber, Schedule, Schema, type Scope } from "effect"
import { HOLDER_SILENCE_MS } from "../../domain/limits.ts"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import { type HeldElsewhere, heldElsewhere } from "../../services/session-locks.ts"
import { SessionError } from "../../services/session-store.ts"
import { Transport } from "../../services/transport.ts"
import type { ConnectionLost, RemoteError, RequestError } from "../rpc/errors.ts"
import { forwardRequest, forwardTo } from "../rpc/forward.ts"
import { type Admission, type Answer, type Incoming, makePeer } from "../rpc/peer.ts"
import { type Client, relayedInitializeParams, SHARING_VERSION } from "../v1/handshake.ts"
import { hasMeta } from "../v1/meta.ts"

export const PING = "_tandem/ping"
const CHECK_EVERY_MS = 500

export type RelayError = RemoteError | ConnectionLost | SessionError

export interface HolderLink {
  /** Sends a request of the client's on. */
  readonly forward: (call: Incoming) => Admission<RelayError>
  /** Sends a request of our own. */
  readonly request: (method: string, params: unknown) => Answer<RelayError>
  readonly cancel: Effect.Effect<void>
  /** Completes when the connection has ended. */
  readonly closed: Effect.Effect<void>
}

const canShare = hasMeta({ sharing: Schema.Literal(SHARING_VERSION) })
const hasVersion = Schema.is(Schema.Struct({ agentInfo: Schema.Struct({ version: Schema.String }) }))

/** A holder that is dying may accept a connection and then drop it. */
export const retryWhileHolderDies = <A, R>(
  attempt: Effect.Effect<A, RequestError, R>,
): Effect.Effect<A, RequestError, R> =>
  Effect.retry(attempt, {
    while: (error) => error._tag === "ConnectionLost",
    schedule: Schedule.spaced(10),
    times: 500,
  })

/** Connects to a holder and introduces `client` to it. `onUpdate` sees each update as it is passed on. */
export const linkToHolder = Effect.fnUntraced(function* (
  held: HeldElsewhere,
  sessionId: string,
  client: Client,
  onUpdate: (params: unknown) => void = () => {},
): Effect.fn.Return<HolderLink, RelayError, RpcCodec | Scope.Scope> {
  if (!held.dial) return yield* heldElsewhere(sessionId, held)
  const holder = yield* Effect.provideService(makePeer, Transport, yield* held.dial)
  /** Counts the holder's updates and its answers to pings. */
  let signsOfLife = 0
  /** While a slow client holds up an update, nothing more is read, so silence says nothing of the holder. */
  let isWaitingForClient = false

  const toClient = forwardTo(client.peer, (params) => {
    onUpdate(params)
    return true
  })
  const reading = yield* Effect.forkScoped(
    holder.serve({
      request: toClient.request,
      notification: (method, params) =>
        Effect.suspend(() => {
          isWaitingForClient = true
          return Effect.map(toClient.notification(method, params), () => {
            signsOfLife++
            isWaitingForClient = false
          })
        }),
    }),
  )

  // It counts checks and not time, so that the holder is not blamed when this process was the suspended one.
  const failWhenSilent = Effect.gen(function* () {
    let silentChecks = 0
    while (silentChecks * CHECK_EVERY_MS < HOLDER_SILENCE_MS) {
      const before = signsOfLife
      if (silentChecks === 1)
        yield* Effect.forkChild(Effect.map(Effect.exit(holder.request(PING, {})), () => signsOfLife++))
      yield* Effect.sleep(CHECK_EVERY_MS)
      silentChecks = signsOfLife === before && !isWaitingForClient ? silentChecks + 1 : 0
    }
    const message = `The process that holds this session (${held.holder}) has not answered for ${HOLDER_SILENCE_MS / 1000} s. Resume it or end it.`
    return yield* new SessionError({ reason: "holder_silent", sessionId, message })
  })

  const forward: HolderLink["forward"] = Effect.fnUntraced(function* (call) {
    // A request that has failed here is withdrawn, so that a holder that wakes up does not act on it.
    const givenUp = yield* Deferred.make<"asked">()
    const reply = yield* forwardRequest(holder, {
      ...call,
      withdrawn: Effect.race(call.withdrawn, Deferred.await(givenUp)),
    })
    return Effect.raceFirst(
      reply,
      Effect.tapError(failWhenSilent, () => Effect.andThen(Deferred.succeed(givenUp, "asked"), Effect.yieldNow)),
    )
  })
  const request: HolderLink["request"] = (method, params) =>
    Effect.flatten(forward({ method, params, withdrawn: Effect.never }))

  const introduction = yield* request("initialize", relayedInitializeParams(client))
  if (!canShare(introduction)) {
    const version = hasVersion(introduction) ? introduction.agentInfo.version : "of an unknown version"
    const message = `This session is held by Tandem ${version} (${held.holder}), which this version cannot share with. Close the session there first.`
    return yield* new SessionError({ reason: "holder_incompatible", sessionId, message })
  }
  return {
    forward,
    request,
    cancel: holder.notify("session/cancel", [{ sessionId }]),
    closed: Effect.asVoid(Fiber.await(reading)),
  }
})
