// One host of a service whose sessions live in PostgreSQL. With SESSION_ID it goes on with another host's session.
import { PgClient } from "@effect/sql-pg"
import { Config, Console, Effect, Layer, Option, Stream } from "effect"
import * as Tandem from "tandem-acp"
import { postgresStore } from "tandem-acp/postgres"

const program = Effect.gen(function* () {
  const session = yield* Option.match(yield* Config.option(Config.String("SESSION_ID")), {
    onNone: () => Tandem.startSession({ cwd: "." }),
    onSome: (id) => Tandem.loadSession(id, { cwd: "." }),
  })
  yield* Console.log(`session: ${session.id}`)
  yield* Stream.runForEach(session.prompt("What have we said so far?"), (event) =>
    event._tag === "Replied"
      ? Console.log(event.blocks.map((block) => (block.type === "text" ? block.text : "")).join(""))
      : Effect.void,
  )
})

const database = PgClient.layerConfig({ url: Config.Redacted("DATABASE_URL") })
const tandem = Tandem.layer({ store: postgresStore() }).pipe(Layer.provide(database))

await program.pipe(
  Effect.scoped,
  Effect.provide(tandem),
  // The driver's error for a malformed URL has the URL as its cause, password and all.
  Effect.catchTag("SqlError", ({ message }) => Effect.die(message)),
  Effect.runPromise,
)
