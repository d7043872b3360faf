/** Creates and upgrades the tables. Hosts that start at once take turns, and current tables need no right to create. */
import { Effect } from "effect"
import type { SqlClient, Statement } from "effect/sql"
import { StoreError } from "../../index.ts"
import type { Database } from "./database.ts"

/** PostgreSQL cuts a name short at 63 bytes, which could make two tables one. */
const MAX_PREFIX_BYTES = 48

export interface Tables {
  readonly sessions: Statement.Identifier
  readonly records: Statement.Identifier
  readonly contents: Statement.Identifier
}

/** The steps from each version to the next. A released step is never changed. */
const migrations = (
  sql: SqlClient.SqlClient,
  { sessions, records, contents }: Tables,
): ReadonlyArray<ReadonlyArray<Statement.Statement<unknown>>> => [
  [
    // `text` refuses NUL. So a heading is JSON, as a record is, and content is bytes.
    sql`CREATE TABLE ${sessions} (
      id text COLLATE "C" PRIMARY KEY DEFAULT gen_random_uuid(),
      folder_digest bytea NOT NULL,
      heading text,
      updated_ms double precision NOT NULL DEFAULT 0,
      record_count integer NOT NULL DEFAULT 0,
      activity text NOT NULL DEFAULT 'idle',
      archived boolean NOT NULL DEFAULT false,
      holder text NOT NULL DEFAULT '',
      presence_key bigint,
      claim_number bigint
    )`,
    sql`CREATE INDEX ON ${sessions} (updated_ms DESC, id) WHERE heading IS NOT NULL`,
    sql`CREATE INDEX ON ${sessions} (folder_digest, updated_ms DESC, id) WHERE heading IS NOT NULL`,
    sql`CREATE TABLE ${records} (
      session_id text COLLATE "C" REFERENCES ${sessions} ON DELETE CASCADE,
      position integer,
      record text NOT NULL,
      PRIMARY KEY (session_id, position)
    )`,
    sql`CREATE TABLE ${contents} (
      session_id text COLLATE "C" REFERENCES ${sessions} ON DELETE CASCADE,
      digest text COLLATE "C",
      content bytea NOT NULL,
      PRIMARY KEY (session_id, digest)
    )`,
  ],
]

export const prepareTables = Effect.fnUntraced(function* (
  { sql, run }: Database,
  prefix: string,
): Effect.fn.Return<Tables, StoreError> {
  if (new TextEncoder().encode(prefix).length > MAX_PREFIX_BYTES || prefix.includes("\0")) {
    return yield* new StoreError({ message: `A table prefix has at most ${MAX_PREFIX_BYTES} bytes, and no NUL.` })
  }
  const versions = sql(`${prefix}versions`)
  const tables: Tables = {
    sessions: sql(`${prefix}sessions`),
    records: sql(`${prefix}records`),
    contents: sql(`${prefix}contents`),
  }
  const steps = migrations(sql, tables)

  const migrate = Effect.gen(function* () {
    const [quotedName] = sql`${versions}`.compile()
    yield* sql`SELECT pg_advisory_xact_lock(hashtextextended(${quotedName}, 0))`
    const [found] = yield* sql<{ readonly encoding: string; readonly exists: boolean }>`
      SELECT current_setting('server_encoding') AS encoding, to_regclass(${quotedName}) IS NOT NULL AS exists`
    if (found?.encoding !== "UTF8") {
      return yield* new StoreError({
        message: `Sessions need a database in UTF8, and this one is in ${found?.encoding}.`,
      })
    }
    if (!found.exists) yield* sql`CREATE TABLE ${versions} (version integer PRIMARY KEY)`

    const { length: version } = yield* sql`SELECT version FROM ${versions}`
    if (version > steps.length) {
      return yield* new StoreError({
        message: `The tables ${prefix}* have version ${version}, which is newer than this Tandem's (${steps.length}). Upgrade Tandem to use them.`,
      })
    }
    for (const [done, statements] of steps.slice(version).entries()) {
      yield* Effect.all(statements)
      yield* sql`INSERT INTO ${versions} VALUES (${version + done + 1})`
    }
  })

  yield* run("prepare the session tables", sql.withTransaction(migrate))
  return tables
})
