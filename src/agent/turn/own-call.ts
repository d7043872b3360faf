/** A call that no model made. Front ends show output and questions only on a call's card. */
import { Effect } from "effect"
import { randomHex } from "../../domain/random.ts"
import type { EventOf } from "../../domain/session/events.ts"

type Started = EventOf<"CallStarted">

/** The event that starts it, with a new id. */
export const ownCall = (call: Pick<Started, "name" | "title" | "kind" | "input" | "byUser">): Effect.Effect<Started> =>
  Effect.map(randomHex(12), (hex) => ({
    _tag: "CallStarted",
    id: `${call.byUser ? "user" : call.name}_${hex}`,
    paths: [],
    ...call,
  }))
