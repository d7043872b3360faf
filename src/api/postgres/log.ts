/** One held session's log. An append is one statement: one round trip, and all of its batch or none. */
import { Effect, Option, Semaphore, Stream } from "effect"
import type { LogBatch, SessionLog, StoreError } from "../../index.ts"
import type { Hold } from "./claims.ts"
import type { Database } from "./database.ts"
import type { Tables } from "./tables.ts"

const RECORDS_PER_PAGE = 2000

/** `@effect/sql-pg` refuses a row over 16 MiB, so a value is read in parts of this many characters or bytes. */
const PART_LENGTH = 2_000_000

export const makeLog = (
  { sql, run }: Database,
  { sessions, records, contents }: Tables,
  id: string,
  hold: Hold,
): SessionLog => {
  /** Two reports on different connections could otherwise land in the wrong order. */
  const reporting = Semaphore.makeUnsafe(1)

  const readPage = Effect.fnUntraced(function* (
    after: number,
  ): Effect.fn.Return<readonly [ReadonlyArray<string>, Option.Option<number>], StoreError> {
    const last = after + RECORDS_PER_PAGE
    const parts = yield* run(
      "read the session",
      sql<{ readonly position: number; readonly part: string }>`
        SELECT position, substr(record, start, ${PART_LENGTH}) AS part
        FROM ${records}, generate_series(1, greatest(length(record), 1), ${PART_LENGTH}) AS start
        WHERE session_id = ${id} AND position > ${after} AND position <= ${last}
        ORDER BY position, start`,
    )
    const page = new Map<number, string>()
    for (const { position, part } of parts) page.set(position, (page.get(position) ?? "") + part)
    return [[...page.values()], page.size > 0 ? Option.some(last) : Option.none()]
  })

  const readContent = Effect.fnUntraced(function* (digest: string): Effect.fn.Return<string | undefined, StoreError> {
    const parts = yield* run(
      "read the session's content",
      sql<{ readonly part: Uint8Array }>`
        SELECT substr(content, start, ${PART_LENGTH}) AS part
        FROM ${contents}, generate_series(1, greatest(length(content), 1), ${PART_LENGTH}) AS start
        WHERE session_id = ${id} AND digest = ${digest}
        ORDER BY start`,
    )
    return parts.length > 0 ? Buffer.concat(parts.map(({ part }) => part)).toString() : undefined
  })

  const append = (batch: LogBatch): Effect.Effect<void, StoreError> =>
    hold.write(
      "save the session",
      sql`
        WITH session AS (
          UPDATE ${sessions}
          SET record_count = record_count + ${batch.records.length},
            heading = coalesce(${batch.heading ? JSON.stringify(batch.heading) : null}, heading),
            updated_ms = floor(extract(epoch FROM clock_timestamp()) * 1000)
          WHERE ${hold.fence}
          RETURNING id, record_count - ${batch.records.length} AS earlier
        ), new_records AS (
          INSERT INTO ${records} (session_id, position, record)
          SELECT id, earlier + number, record
          FROM session, unnest(${batch.records}::text[]) WITH ORDINALITY AS batch (record, number)
        ), new_contents AS (
          INSERT INTO ${contents} (session_id, digest, content)
          SELECT id, digest, content
          FROM session, unnest(
            ${[...batch.contents.keys()]}::text[],
            ${[...batch.contents.values()].map((text) => Buffer.from(text))}::bytea[]
          ) AS batch (digest, content)
          ON CONFLICT DO NOTHING
        )
        SELECT id FROM session`,
    )

  return {
    records: Stream.paginate(0, readPage),
    // An append that failed may have been committed, and then only a fresh reading of the log can be trusted.
    append: (batch) => Effect.tapError(append(batch), hold.giveUp),
    content: readContent,
    // Each append waits for its own commit.
    sync: Effect.void,
    report: (activity) =>
      hold
        .write(
          "report on the session",
          sql`UPDATE ${sessions} SET activity = ${activity} WHERE ${hold.fence} RETURNING id`,
        )
        .pipe(reporting.withPermit, Effect.ignore),
  }
}
