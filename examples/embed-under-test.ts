// A test of an integration, with no key, no network and no editor.
import { Console, Effect } from "effect"
import { testClient, testLayer } from "tandem-acp/testing"

const script = [{ calls: [{ name: "bash", input: { command: "make deploy" } }] }, "I did not deploy."]

const program = Effect.gen(function* () {
  const editor = yield* testClient({ cwd: "/", answer: () => "reject" })
  const stop = yield* editor.prompt("Deploy.")
  yield* Console.log(`${stop}, ${editor.questions.length} question: ${editor.text()}`)
})

await program.pipe(Effect.scoped, Effect.provide(testLayer(script)), Effect.runPromise)
