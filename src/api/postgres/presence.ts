/**
 * A host's proof that it is alive: an advisory lock on a random key, which any statement can test. The server drops the
 * lock when its connection ends or falls silent, and no key is locked twice, so a presence that has ended stays ended.
 *
 * The lock belongs to a transaction, so that a pooler keeps it on one connection and nothing of it returns to the pool.
 * Between its statements that transaction has no snapshot and no id, so it holds back neither vacuum nor an index build.
 */
import { Deferred, Duration, Effect, Exit, RcRef, Schedule, Schema, Scope } from "effect"
import type { SqlClient, Statement } from "effect/sql"
import { StoreError } from "../../index.ts"
import type { Database } from "./database.ts"

export interface Presence {
  /** A `bigint`, in decimal. */
  readonly key: string
  /** Fails with the reason once the host can no longer count on the lock. */
  readonly ended: Effect.Effect<never, StoreError>
  /** Asks the server now, and fails if the presence has ended. */
  readonly confirm: Effect.Effect<void, StoreError>
}

/** Whether the presence that a session's row names is alive. Shared locks do not get in each other's way. */
export const isHeld = (sql: SqlClient.SqlClient): Statement.Fragment =>
  sql.literal("coalesce(NOT pg_try_advisory_xact_lock_shared(presence_key), false)")

const TAKE_LOCK = `
  SELECT key::text, pg_advisory_xact_lock(key)::text
  FROM hashtextextended(gen_random_uuid()::text, 0) AS key`
const decodeKey = Schema.decodeUnknownEffect(Schema.Tuple([Schema.Struct({ key: Schema.String })]))

/** The setting exists from PostgreSQL 17 on. */
const LIFT_TIME_LIMIT = "SELECT set_config(name, '0', true) FROM pg_settings WHERE name = 'transaction_timeout'"

const PURPOSE = "keep this host's hold on its sessions"

const openPresence = Effect.fnUntraced(function* (
  { sql, run }: Database,
  takeOverAfter: Duration.Duration,
  onEnd: Effect.Effect<void>,
): Effect.fn.Return<Presence, StoreError, Scope.Scope> {
  const scope = yield* Effect.scope
  const connection = yield* run("reserve a connection", Scope.provide(sql.reserve, scope))
  const execute = (statement: string): Effect.Effect<unknown, StoreError> =>
    run(PURPOSE, connection.executeUnprepared(statement, [], undefined))
  // It doubles as the heartbeat, since `SET` takes no snapshot where a `SELECT` would leave one behind.
  const limitSilence = execute(
    `SET LOCAL idle_in_transaction_session_timeout = ${Math.ceil(Duration.toMillis(takeOverAfter))}`,
  )

  yield* Effect.addFinalizer(() => Effect.ignore(execute("ROLLBACK")))
  yield* execute("BEGIN ISOLATION LEVEL READ COMMITTED")
  yield* limitSilence
  yield* execute(LIFT_TIME_LIMIT)
  const [{ key }] = yield* Effect.flatMap(execute(TAKE_LOCK), (rows) => Effect.orDie(decodeKey(rows)))

  const ended = yield* Deferred.make<never, StoreError>()
  const end = (error: StoreError): Effect.Effect<unknown> =>
    Effect.suspend(() =>
      Deferred.isDoneUnsafe(ended) ? Effect.void : Effect.andThen(onEnd, Deferred.fail(ended, error)),
    )
  const confirm = Effect.raceFirst(Deferred.await(ended), Effect.asVoid(Effect.tapError(limitSilence, end)))
  const interval = Duration.min(Duration.seconds(1), Duration.divideUnsafe(takeOverAfter, 6))
  yield* Effect.addFinalizer(() => Deferred.fail(ended, new StoreError({ message: "This host holds no sessions." })))
  yield* Effect.forkScoped(Effect.ignore(Effect.schedule(confirm, Schedule.spaced(interval))))
  return { key, ended: Deferred.await(ended), confirm }
})

export interface Presences {
  /** The host's live presence, which lasts while any scope has it. One that has ended is replaced. */
  readonly current: Effect.Effect<Presence, StoreError, Scope.Scope>
}

export const makePresences = Effect.fnUntraced(function* (
  database: Database,
  takeOverAfter: Duration.Duration,
): Effect.fn.Return<Presences, never, Scope.Scope> {
  const shared: RcRef.RcRef<Presence, StoreError> = yield* RcRef.make({
    acquire: openPresence(
      database,
      takeOverAfter,
      Effect.suspend(() => RcRef.invalidate(shared)),
    ),
  })
  const confirmed = Effect.gen(function* () {
    const attempt = yield* Scope.fork(yield* Effect.scope)
    const presence = yield* Scope.provide(RcRef.get(shared), attempt)
    yield* Effect.onError(presence.confirm, () => Scope.close(attempt, Exit.void))
    return presence
  })
  // The first try may find a presence whose connection ended since its last heartbeat.
  return { current: Effect.retry(confirmed, { times: 1 }) }
})
