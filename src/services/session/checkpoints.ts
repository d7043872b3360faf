import { Context, type Effect } from "effect"
import { StoreError } from "../session-store.ts"
import { Conversation } from "../turn/conversation.ts"
import { TurnConfig } from "../turn/turn-config.ts"
import { Warnings } from "./warnings.ts"

/** A write that a file tool is about to make. The disk may never show it, since an editor need not save. */
export interface NotedWrite {
  readonly path: string
  /** The file as the tool found it. */
  readonly before: { readonly bytes: Uint8Array; readonly unsaved: boolean } | undefined
  readonly after: Uint8Array
}

/** Finds out what a session's turns change, and puts that in the log. No failure of it fails a turn. */
export class Checkpoints extends Context.Service<
  Checkpoints,
  {
    /** Puts on disk what the turn found, unless that has been done. */
    readonly beforeChange: Effect.Effect<void, StoreError, Conversation | TurnConfig | Warnings>
    /** `retract` is for a write that is known not to have happened. */
    readonly noteWrite: (write: NotedWrite) => Effect.Effect<{ readonly retract: Effect.Effect<void> }>
    /** Works out the turn's changes and records them, in the background, after `delayMs`. */
    readonly finish: (delayMs: number) => Effect.Effect<void>
    /** The same for a turn whose process died. */
    readonly finishLostTurn: Effect.Effect<void>
    /** Waits for those two. */
    readonly settled: Effect.Effect<void>
  }
>()("tandem/Checkpoints") {}
