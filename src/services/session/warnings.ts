import { Context, type Effect } from "effect"
import { StoreError } from "../session-store.ts"
import { Conversation } from "../turn/conversation.ts"

/** Faults that are found again at each prompt, such as a broken settings file, and that the user need hear of once. */
export class Warnings extends Context.Service<
  Warnings,
  {
    readonly once: (text: string) => Effect.Effect<void, StoreError, Conversation>
    /** The same, for what is no fault. */
    readonly inform: (text: string) => Effect.Effect<void, StoreError, Conversation>
  }
>()("tandem/Warnings") {}
