import type { Effect } from "effect"
import type { RequestError } from "../rpc/errors.ts"
import type { Answer, Incoming } from "../rpc/peer.ts"
import type { Position } from "../v1/wire.ts"

/** A client's place in one session, whether this process holds the session or relays to one that does. */
export interface Attachment {
  /** The result of the request that took the seat. */
  readonly greeting: object
  /** Takes effect at once, and gives the wait for the answer. */
  readonly request: (call: Incoming) => Effect.Effect<Answer, RequestError>
  readonly cancel: Effect.Effect<void>
  /** Completes when the session's holder is gone. */
  readonly lost: Effect.Effect<void>
  /** The last update that the client was sent. */
  readonly position: () => Position
}
