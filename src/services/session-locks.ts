import { Context, Data, type Effect, type Scope, type Stream } from "effect"
import type { SessionError, StoreError } from "./session-store.ts"
import type { Transport } from "./transport.ts"

/** A connection that is open for as long as the scope that takes it. */
export type Link = Effect.Effect<Transport["Service"], never, Scope.Scope>

/** Another process holds the session. */
export class HeldElsewhere extends Data.TaggedError("HeldElsewhere")<{
  readonly pid: number
  /** If the holder has gone since, the connection ends at once. */
  readonly dial: Link
}> {}

/** Decides which process writes a session's log. There is never more than one. */
export class SessionLocks extends Context.Service<
  SessionLocks,
  {
    /** Holds the session until the scope closes, and gives the connections that other processes make to it. */
    readonly claim: (
      id: string,
    ) => Effect.Effect<Stream.Stream<Link>, HeldElsewhere | SessionError | StoreError, Scope.Scope>
  }
>()("tandem/SessionLocks") {}
