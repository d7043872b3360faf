/** `tandem --self-test`: an exchange through the codec, the protocol and the turn loop, with none of the user's files. */
import { Effect } from "effect"
import { randomHex } from "../../../domain/random.ts"
import { localClient } from "../../../layers/local-client.ts"
import { echoModel } from "../../../layers/model/scripted-model.ts"
import { memoryStore } from "../../../layers/store/memory-store.ts"
import { tandemLayer } from "../../../layers/tandem.ts"
import { type CliProgram, CommandError, EXIT, out } from "../process.ts"

export const selfTest: CliProgram = Effect.gen(function* () {
  const text = `self-test ${yield* randomHex(8)}`
  let answer = ""
  const client = yield* localClient(
    { session: { notices: {} } },
    {
      "session/update": ({ update }) =>
        Effect.sync(() => {
          if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
            answer += update.content.text
        }),
    },
  )
  const { sessionId } = yield* client.call("session/new", { cwd: "/" })
  const { stopReason } = yield* client.call("session/prompt", { sessionId, prompt: [{ type: "text", text }] })
  if (stopReason !== "end_turn" || answer !== text) {
    return yield* new CommandError({ message: `Self-test failed: sent "${text}", got "${answer}" (${stopReason}).` })
  }
  return yield* Effect.as(
    out("Self-test passed: initialize, session/new and session/prompt, with the echo model.\n"),
    EXIT.ok,
  )
}).pipe(
  Effect.scoped,
  Effect.provide(tandemLayer({ model: echoModel, store: memoryStore, env: { HOME: "/dev/null" } })),
)
