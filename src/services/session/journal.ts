import { Context, type Effect } from "effect"
import type { OpenQuestion } from "../../domain/session/activity.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import type { SessionState } from "../../domain/session/state.ts"
import { type Activity, type SessionLog, StoreError } from "../session-store.ts"

/** A session's log while it is open. An event is stored before it appears here. */
export class Journal extends Context.Service<
  Journal,
  Pick<SessionLog, "sync"> & {
    /** Publishes what the session is doing, with its latest turn and the question that it waits on. */
    readonly report: (activity: Activity, question?: OpenQuestion) => Effect.Effect<void>
    /** Only ever grows, so an index into it is a lasting position. It holds references in place of large content. */
    readonly events: ReadonlyArray<SessionEvent>
    readonly state: () => SessionState
    /** How many records were unreadable when the log was opened. */
    readonly lost: number
    /** Stamps, redacts and stores all of the events or none. Code that runs in a turn calls `record` instead. */
    readonly append: (events: ReadonlyArray<SessionEvent>) => Effect.Effect<void, StoreError>
    /** Waits until there is an event at `position`. */
    readonly reach: (position: number) => Effect.Effect<void>
    /**
     * Anything that was made from the events, with its large content put back. With `keep`, that content stays in
     * memory until the next such call, since a model is sent much the same at every step.
     */
    readonly withContents: <A>(value: A, options?: { readonly keep: boolean }) => Effect.Effect<A, StoreError>
    /** True if no call of this session, or of its subagents, has had the id. From then on one has. */
    readonly reserveCallId: (id: string) => Effect.Effect<boolean>
  }
>()("tandem/Journal") {}
