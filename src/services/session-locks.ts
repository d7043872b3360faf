import { Context, Data, type Effect, type Scope, type Stream } from "effect"
import { SessionError, type StoreError } from "./session-store.ts"
import type { Transport } from "./transport.ts"

/** A connection that is open for as long as the scope that takes it. */
export type Link = Effect.Effect<Transport["Service"], never, Scope.Scope>

/** Another process holds the session. */
export class HeldElsewhere extends Data.TaggedError("HeldElsewhere")<{
  /** Its name, for people to read, such as `pid 4242`. */
  readonly holder: string
  /** Absent where the holder cannot be reached. If it has gone since, the connection ends at once. */
  readonly dial?: Link
}> {}

/** The error for whoever cannot join the holder. */
export const heldElsewhere = (sessionId: string, { holder }: HeldElsewhere): SessionError =>
  new SessionError({
    reason: "held_elsewhere",
    sessionId,
    holder,
    message: `This session is held by another process (${holder}). Close it there first.`,
  })

export interface Claim {
  /** The connections that other processes make to the holder, in order to join the session. */
  readonly visitors?: Stream.Stream<Link>
  /** Completes if the lock is lost, upon which the session closes here. The store must refuse appends by then. */
  readonly lost?: Effect.Effect<void>
}

/** Decides which process writes a session's log. There is never more than one. */
export class SessionLocks extends Context.Service<
  SessionLocks,
  {
    /** Holds the session until the scope closes. */
    readonly claim: (id: string) => Effect.Effect<Claim, HeldElsewhere | SessionError | StoreError, Scope.Scope>
  }
>()("tandem/SessionLocks") {}
