/**
 * Who holds each session. A session's row names one claim, which counts for as long as its host's presence lives.
 * Claiming and writing both test that as they update the row, so the row's lock puts them in order: a write is either
 * in the log before the next holder reads it, or refused.
 */
import { Deferred, Effect, Schedule, type Scope } from "effect"
import type { Statement } from "effect/sql"
import { HeldElsewhere, type SessionLocks, StoreError } from "../../index.ts"
import type { Database } from "./database.ts"
import { isHeld, type Presences } from "./presence.ts"
import { isSessionId, unknownSession } from "./session-id.ts"
import type { Tables } from "./tables.ts"

/** This host's claim on one session. */
export interface Hold {
  /** Matches the session's row while the claim counts, and no row after that. */
  readonly fence: Statement.Fragment
  /** Runs a statement that returns the row that `fence` matched. If there is none, the claim is lost. */
  readonly write: (purpose: string, statement: Statement.Statement<unknown>) => Effect.Effect<void, StoreError>
  /** Ends the claim, so that the session closes here. Each later write fails with the first such error. */
  readonly giveUp: (error: StoreError) => Effect.Effect<unknown>
}

export interface Claims {
  readonly locks: SessionLocks["Service"]
  readonly holdOn: (id: string) => Hold | undefined
}

export const notHeld = (id: string): StoreError =>
  new StoreError({ message: `This host does not hold the session ${id} any more. Load it again to go on.` })

export const makeClaims = Effect.fnUntraced(function* (
  { sql, run }: Database,
  { sessions }: Tables,
  presences: Presences,
  holder: string,
): Effect.fn.Return<Claims, never, Scope.Scope> {
  const layerScope = yield* Effect.scope
  const holds = new Map<string, Hold>()
  let claimsMade = 0

  const makeHold = (id: string, isOurs: Statement.Fragment, lost: Deferred.Deferred<never, StoreError>): Hold => {
    const giveUp: Hold["giveUp"] = (error) => Deferred.fail(lost, error)
    return {
      fence: sql`${isOurs} AND ${isHeld(sql)}`,
      giveUp,
      write: Effect.fnUntraced(function* (purpose, statement) {
        if (Deferred.isDoneUnsafe(lost)) return yield* Deferred.await(lost)
        const matched = yield* run(purpose, statement)
        if (matched.length === 0) return yield* Effect.tapError(Effect.fail(notHeld(id)), giveUp)
      }),
    }
  }

  /** A row that still names a live presence keeps other hosts out, so a release that fails goes on trying. */
  const release = (
    isOurs: Statement.Fragment,
    presenceEnded: Effect.Effect<never, StoreError>,
  ): Effect.Effect<unknown> => {
    const attempt = run("release the session", sql`UPDATE ${sessions} SET presence_key = NULL WHERE ${isOurs}`)
    const whileNeeded = Effect.raceFirst(presenceEnded, Effect.retry(attempt, Schedule.spaced("1 second")))
    return Effect.catch(Effect.raceFirst(presenceEnded, attempt), () =>
      Effect.forkIn(Effect.ignore(whileNeeded), layerScope),
    )
  }

  const refuse = Effect.fnUntraced(function* (id: string) {
    const [row] = yield* run(
      "find the session's holder",
      sql<{ readonly holder: string }>`SELECT holder FROM ${sessions} WHERE id = ${id}`,
    )
    return yield* row ? new HeldElsewhere({ holder: row.holder }) : unknownSession(id)
  })

  const claim: SessionLocks["Service"]["claim"] = Effect.fnUntraced(function* (id) {
    if (!isSessionId(id)) return yield* unknownSession(id)
    const presence = yield* presences.current
    const number = ++claimsMade
    const isOurs = sql`id = ${id} AND presence_key = ${presence.key}::bigint AND claim_number = ${number}`

    // The release comes first, since a claim that got no answer may have been made.
    yield* Effect.addFinalizer(() => release(isOurs, presence.ended))
    const taking = sql`
      UPDATE ${sessions}
      SET presence_key = ${presence.key}::bigint, claim_number = ${number}, holder = ${holder}, activity = 'idle'
      WHERE id = ${id} AND NOT ${isHeld(sql)}
      RETURNING id`
    const taken = yield* Effect.uninterruptible(run("claim the session", taking))
    if (taken.length === 0) return yield* refuse(id)

    const lost = yield* Deferred.make<never, StoreError>()
    const hold = makeHold(id, isOurs, lost)
    yield* Effect.acquireRelease(
      Effect.sync(() => holds.set(id, hold)),
      () => Effect.sync(() => holds.get(id) === hold && holds.delete(id)),
    )
    yield* Effect.forkScoped(Effect.catch(presence.ended, hold.giveUp))
    return {
      lost: Effect.catch(Deferred.await(lost), ({ message }) =>
        Effect.logWarning(`The session ${id} is closing here. ${message}`),
      ),
    }
  })

  return { locks: { claim }, holdOn: (id) => holds.get(id) }
})
