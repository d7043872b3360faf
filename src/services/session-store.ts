import { Context, Data, type Effect, type Scope, Stream } from "effect"
import type { Progress } from "../domain/session/activity.ts"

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

export type SessionChange<Entry = SessionEntry> =
  | ({ readonly _tag: "Listed"; readonly entry: Entry } & Progress)
  | { readonly _tag: "Unreadable"; readonly id: string; readonly path: string }
  | { readonly _tag: "Removed"; readonly id: string }

export interface ListQuery {
  /** With its links resolved. */
  readonly folder?: string
  readonly after?: Pick<SessionEntry, "id" | "updatedMs">
  readonly limit: number
}

export interface LogBatch {
  /** Lines of JSON without their line ends. A store keeps them as they are, and need not look inside. */
  readonly records: ReadonlyArray<string>
  /** Large texts that the records refer to, by digest. The session may have some of them already. */
  readonly contents: ReadonlyMap<string, string>
  /** What lists show from now on. A session is not listed before it has one. */
  readonly heading?: Pick<SessionEntry, "cwd" | "title">
}

export interface SessionLog {
  /**
   * The records so far, in order. It is run at most once, before any append. Only a log that the first release wrote is given
   * contents meanwhile, in batches with no records.
   */
  readonly records: Stream.Stream<string, StoreError>
  /**
   * Writes the whole batch or no record of it, so that it survives the death of the process. Appends come one at a
   * time, and a cancel waits for one that has begun.
   */
  readonly append: (batch: LogBatch) => Effect.Effect<void, StoreError>
  /** Undefined when the session has no such content. */
  readonly content: (digest: string) => Effect.Effect<string | undefined, StoreError>
  /** Once this returns, all that was appended survives a power cut. */
  readonly sync: Effect.Effect<void, StoreError>
  /** Publishes what the session is doing, for lists. Only a store with `changes` has a use for `progress`. */
  readonly report: (activity: Activity, progress?: Progress) => Effect.Effect<void>
}

/** Session logs. It takes no locks: the caller of `open` and `remove` must hold the session. */
export class SessionStore extends Context.Service<
  SessionStore,
  {
    /** Starts an empty log for a session in `folder`, whose links are resolved, and gives its id. */
    readonly create: (folder: string) => Effect.Effect<string, StoreError>
    readonly open: (id: string) => Effect.Effect<SessionLog, StoreError | SessionError, Scope.Scope>
    /** Sessions that have a heading, by `updatedMs` from the newest, and then by `id`. */
    readonly list: (query: ListQuery) => Effect.Effect<SessionPage, StoreError>
    readonly remove: (id: string) => Effect.Effect<void, StoreError>
    /** An archived session was closed, and opens again only with a replay. False for an unknown one. */
    readonly isArchived: (id: string) => Effect.Effect<boolean, StoreError>
    readonly setArchived: (id: string, archived: boolean) => Effect.Effect<void, StoreError>
    /**
     * A private folder for the session's files on this host, such as undo's, which `remove` then removes. Without
     * this they are kept in the user's data folder.
     */
    readonly folderOf?: (id: string) => string
    /**
     * The texts of the session's prompts and replies, in any order, for a search. The caller does not hold the session.
     * Without this a search reads only titles.
     */
    readonly said?: (id: string) => Effect.Effect<ReadonlyArray<string>, StoreError>
    /** Where a session works, even one that has no heading yet. Without this the list is searched. */
    readonly cwdOf?: (id: string) => Effect.Effect<string | undefined, StoreError>
    /** Lists a session under another `folder` than it was created in. Without this it stays under the first. */
    readonly move?: (id: string, folder: string) => Effect.Effect<void, StoreError>
    /**
     * First the sessions at work, and then each session's latest state whenever that has changed, whoever holds it.
     * Without this, clients cannot watch the list.
     */
    readonly changes?: Stream.Stream<ReadonlyArray<SessionChange>>
  }
>()("tandem/SessionStore") {}
