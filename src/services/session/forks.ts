import { Context, type Effect } from "effect"
import type { ForkOptions } from "../../domain/session/fork.ts"
import type { StoreError } from "../session-store.ts"

/** Makes new sessions with this one's past. They share nothing with it afterwards. */
export class Forks extends Context.Service<
  Forks,
  /** Gives the id of the new session, which nobody holds yet. */
  { readonly make: (options: ForkOptions) => Effect.Effect<string, StoreError> }
>()("tandem/Forks") {}
