// One host of a service, on the built package, speaking ACP on stdio.
import { PgClient } from "@effect/sql-pg"
import { Effect, Layer, Logger, Redacted } from "effect"
import * as Tandem from "tandem-acp"
import { postgresStore } from "tandem-acp/postgres"

const store = postgresStore({ takeOverAfter: process.env.TAKE_OVER_AFTER }).pipe(
  Layer.provide(PgClient.layer({ url: Redacted.make(process.env.DATABASE_URL) })),
)

await Tandem.serveAcp.pipe(
  Effect.provide([Tandem.layer({ store, yes: true }), Tandem.stdioTransport]),
  Effect.provideService(Logger.LogToStderr, true),
  Effect.runPromise,
)
