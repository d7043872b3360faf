/** Passing messages between a client and an agent in another process. */
import { Effect } from "effect"
import type { ConnectionLost, RemoteError } from "./errors.ts"
import { type Admission, type Handlers, type Incoming, type Peer, unlessWithdrawn } from "./peer.ts"

/** Sends a request on now, and gives the wait for its reply. If it is withdrawn, the far side decides the answer. */
export const forwardRequest = (to: Peer, call: Incoming): Admission<RemoteError | ConnectionLost> =>
  Effect.map(to.open(call.method, call.params), ({ reply, withdraw, forget }) =>
    Effect.raceFirst(reply, call.withdrawn.pipe(Effect.andThen(withdraw), Effect.andThen(Effect.never))).pipe(
      Effect.ensuring(forget),
    ),
  )

/** Handlers that hand the agent's updates and questions to `client`. A client that is slow slows the reading. */
export const forwardTo = (client: Peer, isWanted: (notification: unknown) => boolean): Handlers<never> => ({
  notification: (method, params) =>
    Effect.andThen(
      client.drained,
      Effect.suspend(() => (isWanted(params) ? client.notify(method, [params]) : Effect.void)),
    ),
  request: (call) =>
    Effect.succeed(
      // A client that has gone has not said no. The agent learns that it left when this connection closes.
      unlessWithdrawn(
        call,
        Effect.catchTag(client.request(call.method, call.params), "ConnectionLost", () => Effect.never),
      ),
    ),
})
