/** A database of its own for each test, and hosts on it. */
import { randomUUID } from "node:crypto"
import { PgClient } from "@effect/sql-pg"
import { Context, Effect, Layer, Redacted } from "effect"
import { inject } from "vitest"
import { type PostgresOptions, postgresStore } from "../../src/api/postgres/index.ts"
import { hostOf } from "../support/store-contract.ts"

export const clientLayer = (url: string, config: PgClient.PgPoolConfig = {}) =>
  PgClient.layer({ url: Redacted.make(url), ...config })

export const connect = (url: string) => Effect.map(Layer.build(clientLayer(url)), Context.get(PgClient.PgClient))

export const changed = (url: string, parts: Partial<URL>) => Object.assign(new URL(url), parts).href

/** Gives the URL of an empty database. */
export const createDatabase = Effect.fnUntraced(function* (settings = "") {
  const url = inject("postgresUrl")
  const sql = yield* connect(url)
  const name = randomUUID()
  yield* sql`CREATE DATABASE ${sql(name)} ${sql.literal(settings)}`
  return changed(url, { pathname: name })
}, Effect.scoped)

export const hostOn = (url: string, options?: PostgresOptions, config?: PgClient.PgPoolConfig) =>
  hostOf(Layer.provide(postgresStore(options), clientLayer(url, config)))

/** Ends the connection of each host that holds a session, and waits until it is gone. */
export const terminateHolders = Effect.fnUntraced(function* (url: string) {
  const sql = yield* connect(url)
  yield* sql`
    SELECT pg_terminate_backend(pid, 30000) FROM pg_locks JOIN pg_database ON database = pg_database.oid
    WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND datname = current_database()`
}, Effect.scoped)
