import { Context, Data, type Effect, type Scope } from "effect"
import type { SessionEvent } from "../domain/session/events.ts"

export class StoreError extends Data.TaggedError("StoreError")<{ readonly message: string }> {}

export class SessionError extends Data.TaggedError("SessionError")<{
  readonly reason:
    | "unknown_session"
    | "invalid_cwd"
    | "newer_format"
    | "held_elsewhere"
    | "holder_lost"
    | "holder_silent"
    | "holder_incompatible"
  readonly message: string
  readonly sessionId?: string
  /** With `held_elsewhere`, who holds the session. */
  readonly holder?: string
}> {}

export const unknownSession = (sessionId: string): SessionError =>
  new SessionError({
    reason: "unknown_session",
    sessionId,
    message: `There is no open session ${JSON.stringify(sessionId)}.`,
  })

export type Activity = "idle" | "running" | "waiting"

export interface SessionEntry {
  readonly id: string
  readonly cwd: string
  readonly title: string
  readonly updatedMs: number
  readonly activity: Activity
}

export interface SessionPage {
  readonly entries: ReadonlyArray<SessionEntry>
  /** Logs on this page that could not be read. */
  readonly unreadable: ReadonlyArray<string>
  readonly more: boolean
}

export interface ListQuery {
  /** With its links resolved. */
  readonly folder?: string
  readonly after?: Pick<SessionEntry, "id" | "updatedMs">
  readonly limit: number
}

export interface SessionLog {
  /** What the log held when it was opened. */
  readonly events: ReadonlyArray<SessionEvent>
  /** How many of its records could not be read. */
  readonly lost: number
  /**
   * Writes all of the events or none, so that they survive the death of the process. `onStored` is called
   * in the same step, so that concurrent writers publish in the log's own order.
   */
  readonly append: (events: ReadonlyArray<SessionEvent>, onStored: () => void) => Effect.Effect<void, StoreError>
  /** Once this returns they survive a power cut. */
  readonly sync: Effect.Effect<void, StoreError>
  /** Publishes what the session is doing, for lists. */
  readonly report: (activity: Activity) => Effect.Effect<void>
}

/** Session logs. It takes no locks: the caller of `open` and `remove` must hold the session. */
export class SessionStore extends Context.Service<
  SessionStore,
  {
    /** Starts an empty log for a session in `folder`, whose links are resolved, and gives its id. */
    readonly create: (folder: string) => Effect.Effect<string, StoreError>
    readonly open: (id: string) => Effect.Effect<SessionLog, StoreError | SessionError, Scope.Scope>
    /** Sessions that have had a prompt, newest first. */
    readonly list: (query: ListQuery) => Effect.Effect<SessionPage>
    readonly remove: (id: string) => Effect.Effect<void, StoreError>
    readonly isArchived: (id: string) => Effect.Effect<boolean>
    readonly setArchived: (id: string, archived: boolean) => Effect.Effect<void, StoreError>
    /** A private folder for the session's other files, which goes when the session is removed. */
    readonly folderOf: (id: string) => string
  }
>()("tandem/SessionStore") {}
