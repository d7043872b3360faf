// Tandem inside your own program: a tool that uses a service of yours, one turn, and its events as a Stream.
import { Console, Context, Effect, Layer, Schema, Stream } from "effect"
import * as Tandem from "tandem-acp"

class Tracker extends Context.Service<Tracker, { readonly read: (id: number) => Effect.Effect<string> }>()("Tracker") {}

const TrackerLive = Layer.succeed(Tracker, {
  read: (id) => Effect.succeed(`Ticket ${id}: the median of 9, 10 and 100 comes out as 100.`),
})

const ticket = Tandem.makeTool({
  name: "ticket",
  description: "Reads a ticket from the team's tracker.",
  input: Schema.Struct({ id: Schema.Int }),
  readOnly: true,
  run: ({ id }) => Tracker.use((tracker) => tracker.read(id)),
})

// The tool needs a Tracker, so the layer does too.
const TandemLive = Tandem.layer({ tools: [ticket], store: Tandem.memoryStore }).pipe(Layer.provide(TrackerLive))

const program = Effect.gen(function* () {
  const session = yield* Tandem.startSession({ cwd: "." })
  yield* Stream.runForEach(session.prompt("What is ticket 7 about?"), (event) => {
    if (event._tag === "CallEnded") return Console.log(`tool: ${event.text}`)
    if (event._tag === "Replied")
      return Console.log(event.blocks.map((b) => (b.type === "text" ? b.text : "")).join(""))
    return Effect.void
  })
})

await program.pipe(Effect.scoped, Effect.provide(TandemLive), Effect.runPromise)
