/** `tandem-acp/postgres`: sessions that several hosts share through one database. `docs/postgres.md` describes it. */
import { Context, Duration, Effect, Layer } from "effect"
import type { SqlClient } from "effect/sql"
import { SessionLocks, SessionStore, StoreError } from "../../index.ts"
import { makeClaims } from "./claims.ts"
import { type Database, makeDatabase } from "./database.ts"
import { makePresences } from "./presence.ts"
import { makeStore } from "./store.ts"
import { prepareTables } from "./tables.ts"

export interface PostgresOptions {
  /** The name that other hosts are refused with. By default like `pid 4242 on web-1`. */
  readonly holder?: string
  /** The start of each table's name, by default `tandem_`. `agent.tandem_` puts them in the schema `agent`. */
  readonly prefix?: string
  /** How long a silent host keeps its sessions, by default 30 seconds. A statement may take half of that. */
  readonly takeOverAfter?: Duration.Input
}

/** Zero would turn the server's limit off. */
const TAKE_OVER_RANGE = { minimum: Duration.seconds(1), maximum: Duration.days(1) }

/** A container has `HOSTNAME`. Elsewhere the host goes by its address as the server sees it. */
const defaultHolder = Effect.fnUntraced(function* ({ sql, run }: Database): Effect.fn.Return<string, StoreError> {
  const [client] = yield* run(
    "name this host",
    sql<{ readonly address: string | null }>`SELECT host(inet_client_addr()) AS address`,
  )
  return `pid ${process.pid} on ${process.env.HOSTNAME || client?.address || "the database's host"}`
})

const make = Effect.fnUntraced(function* (options: PostgresOptions) {
  const takeOverAfter = Duration.fromInputUnsafe(options.takeOverAfter ?? "30 seconds")
  if (!Duration.between(takeOverAfter, TAKE_OVER_RANGE)) {
    return yield* new StoreError({ message: "takeOverAfter must be between a second and a day." })
  }
  // The other half is time for a host that is cut off to stop its turns before another takes over.
  const database = yield* makeDatabase(Duration.divideUnsafe(takeOverAfter, 2))
  const tables = yield* prepareTables(database, options.prefix ?? "tandem_")
  const presences = yield* makePresences(database, takeOverAfter)
  const claims = yield* makeClaims(database, tables, presences, options.holder ?? (yield* defaultHolder(database)))
  return Context.make(SessionStore, makeStore(database, tables, claims)).pipe(Context.add(SessionLocks, claims.locks))
})

/** For the `store` option of `layer`, or for `layerCore`. It creates its tables if they are not there. */
export const postgresStore = (
  options: PostgresOptions = {},
): Layer.Layer<SessionStore | SessionLocks, StoreError, SqlClient.SqlClient> => Layer.effectContext(make(options))
