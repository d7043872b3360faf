/** Sessions as rows. Any host can create and list them. While one is held, only its holder can change it. */
import { Array, Effect, Option, Result, Schema } from "effect"
import type { Statement } from "effect/sql"
import { type SessionEntry, SessionStore, StoreError } from "../../index.ts"
import { type Claims, notHeld } from "./claims.ts"
import type { Database } from "./database.ts"
import { makeLog } from "./log.ts"
import { isHeld } from "./presence.ts"
import { isSessionId, unknownSession } from "./session-id.ts"
import type { Tables } from "./tables.ts"

const decodeHeading = Schema.decodeOption(
  Schema.fromJsonString(Schema.Struct({ cwd: Schema.String, title: Schema.String })),
)

interface ListedRow extends Pick<SessionEntry, "id" | "updatedMs" | "activity"> {
  readonly heading: string
}

export const makeStore = (database: Database, tables: Tables, { holdOn }: Claims): SessionStore["Service"] => {
  const { sql, run } = database
  const { sessions } = tables

  /** A digest, since an index cannot take the longest paths. */
  const digestOf = (folder: string): Statement.Fragment => sql`sha256(${Buffer.from(folder)})`

  const find = (id: string): Effect.Effect<{ readonly archived: boolean } | undefined, StoreError> =>
    isSessionId(id)
      ? Effect.map(
          run(
            "find the session",
            sql<{ readonly archived: boolean }>`SELECT archived FROM ${sessions} WHERE id = ${id}`,
          ),
          ([row]) => row,
        )
      : Effect.undefined

  return SessionStore.of({
    create: Effect.fnUntraced(function* (folder) {
      const [row] = yield* run(
        "create a session",
        sql<{ readonly id: string }>`INSERT INTO ${sessions} (folder_digest) VALUES (${digestOf(folder)}) RETURNING id`,
      )
      return row ? row.id : yield* new StoreError({ message: "PostgreSQL did not keep the new session." })
    }),
    open: Effect.fnUntraced(function* (id) {
      const hold = holdOn(id)
      if (hold) return makeLog(database, tables, id, hold)
      return yield* (yield* find(id)) ? notHeld(id) : unknownSession(id)
    }),
    list: Effect.fnUntraced(function* ({ folder, after, limit }) {
      const conditions = [
        sql`heading IS NOT NULL`,
        ...(folder === undefined ? [] : [sql`folder_digest = ${digestOf(folder)}`]),
        ...(after
          ? [sql`updated_ms <= ${after.updatedMs} AND (updated_ms < ${after.updatedMs} OR id > ${after.id})`]
          : []),
      ]
      const rows = yield* run(
        "list the sessions",
        sql<ListedRow>`
          SELECT id, heading, updated_ms AS "updatedMs",
            CASE WHEN activity <> 'idle' AND ${isHeld(sql)} THEN activity ELSE 'idle' END AS activity
          FROM ${sessions}
          WHERE ${sql.and(conditions)}
          ORDER BY updated_ms DESC, id
          LIMIT ${limit + 1}`,
      )
      const [entries, unreadable] = Array.partition(rows.slice(0, limit), ({ heading, ...row }) =>
        Result.fromOption(
          Option.map(decodeHeading(heading), (decoded): SessionEntry => ({ ...row, ...decoded })),
          () => row.id,
        ),
      )
      return { entries, unreadable, more: rows.length > limit }
    }),
    remove: Effect.fnUntraced(function* (id) {
      const hold = holdOn(id)
      if (!hold) return yield* notHeld(id)
      yield* hold.write("remove the session", sql`DELETE FROM ${sessions} WHERE ${hold.fence} RETURNING id`)
    }),
    isArchived: (id) => Effect.map(find(id), (row) => row?.archived ?? false),
    setArchived: Effect.fnUntraced(function* (id, archived) {
      if (!isSessionId(id)) return
      const isOursOrFree = holdOn(id)?.fence ?? sql`id = ${id} AND NOT ${isHeld(sql)}`
      yield* run("archive the session", sql`UPDATE ${sessions} SET archived = ${archived} WHERE ${isOursOrFree}`)
    }),
  })
}
