import { Context, Data, type Effect } from "effect"
import type { Subscription } from "../domain/push.ts"

export class PushError extends Data.TaggedError("PushError")<{ readonly message: string }> {}

/** Web Push to paired devices. No process but a gateway has this service. */
export class Push extends Context.Service<
  Push,
  {
    /** The key that a browser subscribes with, in base64url. */
    readonly publicKey: Effect.Effect<string, PushError>
    /** A device has one subscription, which this replaces. */
    readonly subscribe: (device: string, subscription: Subscription) => Effect.Effect<void, PushError>
    readonly unsubscribe: (device: string) => Effect.Effect<void, PushError>
    /** Notes that `client` is a page on `device`, and which session its user is looking at, if any. */
    readonly notePage: (client: string, device: string, sessionId: string | undefined) => Effect.Effect<void>
  }
>()("tandem/Push") {}
