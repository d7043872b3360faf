// An agent of your own for editors to spawn: Tandem's protocol and tools, and one more tool.
import { Effect, Schema } from "effect"
import * as Tandem from "tandem-acp"

const onCall = Tandem.makeTool({
  name: "on_call",
  description: "Says which team is on call.",
  input: Schema.Struct({}),
  readOnly: true,
  run: () => Effect.succeed("The platform team."),
})

await Tandem.serveAcp.pipe(
  Effect.provide([Tandem.layer({ tools: [onCall] }), Tandem.stdioTransport]),
  Effect.runPromise,
)
