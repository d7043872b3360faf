/**
 * The embedder's client as this store uses it. A statement that goes through `run` is outside the caller's
 * transaction, ends in bounded time, and fails with a message that holds no connection string.
 */
import { Context, Duration, Effect, Option, Schema } from "effect"
import { SqlClient, type SqlError } from "effect/sql"
import { StoreError } from "../../index.ts"

export interface Database {
  /** Without the embedder's renaming of columns. */
  readonly sql: SqlClient.SqlClient
  /** `purpose` completes "Could not". After a failure it is unknown whether the statement took effect. */
  readonly run: <A>(
    purpose: string,
    statement: Effect.Effect<A, SqlError.SqlError | StoreError>,
  ) => Effect.Effect<A, StoreError>
}

/** What the server or the socket said. Any other cause, such as a URL that does not parse, may quote a password. */
const decodeReport = Schema.decodeUnknownOption(
  Schema.Struct({ code: Schema.String.check(Schema.isPattern(/^([0-9A-Z]{5}|E[A-Z]+)$/)), message: Schema.String }),
)

const explain = ({ reason, message }: SqlError.SqlError): string =>
  Option.match(decodeReport(reason.cause), { onNone: () => message, onSome: (report) => report.message })

export const makeDatabase = Effect.fnUntraced(function* (
  timeout: Duration.Duration,
): Effect.fn.Return<Database, never, SqlClient.SqlClient> {
  const sql = (yield* SqlClient.SqlClient).withoutTransforms()
  const failure = (purpose: string, why: string): Effect.Effect<never, StoreError> =>
    Effect.fail(new StoreError({ message: `Could not ${purpose} in PostgreSQL: ${why}.` }))

  return {
    sql,
    run: (purpose, statement) =>
      statement.pipe(
        Effect.catchTag("SqlError", (error) => failure(purpose, explain(error))),
        Effect.timeoutOrElse({
          duration: timeout,
          orElse: () => failure(purpose, `no answer or no free connection within ${Duration.format(timeout)}`),
        }),
        // A streamed reply is hundreds of appends, whose spans would bury the turn's.
        Effect.withTracerEnabled(false),
        Effect.updateContext((caller: Context.Context<never>) => Context.omit(sql.transactionService)(caller)),
      ),
  }
})
