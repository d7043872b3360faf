import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Schema, Stream } from "effect"
import { makeTool, ModelError, startSession } from "../../src/index.ts"
import { testLayer } from "../../src/testing.ts"
import { oneTurn as turn, tagged } from "../support/in-memory.ts"

const tool = (run, options = {}) =>
  makeTool({ name: "double", description: "Doubles n.", input: Schema.Struct({ n: Schema.Int }), run, ...options })
const double = ({ n }) => Effect.succeed(String(n * 2))
const use = (input) => ({ calls: [{ name: "double", input }] })

it.effect("a turn's events run from Prompted to TurnEnded, and the model reads the tool's result", () =>
  Effect.gen(function* () {
    const script = [
      use({ n: 21 }),
      ({ messages }) => ({ text: ["It is ", messages.at(-1).content[0].content[0].text] }),
    ]
    const events = yield* Effect.provide(turn(), testLayer(script, { tools: [tool(double, { readOnly: true })] }))

    expect(events[0]._tag).toBe("Prompted")
    expect(
      tagged(events, "Text")
        .map(({ text }) => text)
        .join(""),
    ).toBe("It is 42")
    expect(events.at(-1)).toMatchObject({ _tag: "TurnEnded", stop: "end_turn" })
  }),
)

for (const [name, options, failed] of [
  ["is denied when nobody can approve it", {}, true],
  ["is denied when approve says no", { approve: () => Effect.succeed(false) }, true],
  ["is denied when approve throws", { approve: () => Effect.die("A bug") }, true],
  ["runs when approve says yes", { approve: ({ call }) => Effect.succeed(call.name === "double") }, false],
  ["runs unasked in bypassPermissions mode", { mode: "bypassPermissions" }, false],
] as const) {
  it.effect(`a tool that may change things ${name}`, () =>
    Effect.gen(function* () {
      const events = yield* Effect.provide(
        turn(options),
        testLayer([use({ n: 1 }), "Done."], { tools: [tool(double)] }),
      )
      expect(tagged(events, "CallEnded")).toMatchObject([{ failed }])
    }),
  )
}

it.effect("bad input, a failure and a throw in a tool are results for the model", () =>
  Effect.gen(function* () {
    const run = ({ n }) => (n === 1 ? Effect.fail(new Error("Too small")) : JSON.parse("{"))
    const script = [use({ n: "one" }), use({ n: 1 }), use({ n: 2 }), "Done."]
    const events = yield* Effect.provide(turn(), testLayer(script, { tools: [tool(run, { readOnly: true })] }))

    expect(tagged(events, "CallEnded")).toMatchObject(
      [/number|integer/i, /Too small/, /JSON/].map((why) => ({ failed: true, text: expect.stringMatching(why) })),
    )
    expect(events.at(-1).stop).toBe("end_turn")
  }),
)

it.effect("leaving the stream interrupts the tool, and the session takes another prompt", () => {
  const [started, stopped] = [Deferred.makeUnsafe(), Deferred.makeUnsafe()]
  const run = () =>
    Effect.andThen(Deferred.succeed(started, 0), Effect.never).pipe(Effect.ensuring(Deferred.succeed(stopped, 0)))
  return Effect.gen(function* () {
    const session = yield* startSession({ cwd: "/" })
    yield* Stream.runDrain(Stream.interruptWhen(session.prompt("One"), Deferred.await(started)))

    expect(yield* Deferred.isDone(stopped)).toBe(true)
    expect(tagged(yield* Stream.runCollect(session.prompt("Two")), "Text")).toMatchObject([{ text: "Second." }])
  }).pipe(Effect.provide(testLayer([use({ n: 1 }), "Second."], { tools: [tool(run, { readOnly: true })] })))
})

it.effect("prompts made at once queue, and each stream has only its own turn", () =>
  Effect.gen(function* () {
    const session = yield* startSession({ cwd: "/" })
    const turns = yield* Effect.forEach(["a", "b", "c"], (text) => Stream.runCollect(session.prompt(text)), {
      concurrency: 3,
    })
    expect(turns.map((events) => tagged(events, "Text").map(({ text }) => text))).toEqual([["a"], ["b"], ["c"]])
  }).pipe(
    Effect.provide(
      testLayer(
        Array.from(
          { length: 3 },
          () =>
            ({ messages }) =>
              messages.at(-1).content.at(-1).text,
        ),
      ),
    ),
  ),
)

it.effect("a model's failure and a missing folder are tagged errors", () =>
  Effect.gen(function* () {
    expect(yield* Effect.flip(turn())).toMatchObject({ _tag: "ModelError", reason: "auth" })
    expect(yield* Effect.flip(turn({ cwd: "/no/such/folder" }))).toMatchObject({
      _tag: "SessionError",
      reason: "invalid_cwd",
    })
  }).pipe(Effect.provide(testLayer([() => Effect.fail(new ModelError({ reason: "auth", message: "No key" }))]))),
)

it("a tool that the model could never call is refused when it is made", () => {
  expect(() => tool(double, { name: "two words" })).toThrow("not a tool name")
  expect(() => tool(double, { input: Schema.String })).toThrow("must be a struct")
})

class Named extends Schema.Class("Named")({ n: Schema.Int }) {}

it.effect("the model is shown the fields of a tool's input, also when that is a class", () =>
  Effect.gen(function* () {
    const script = [({ tools }) => JSON.stringify(tools.find(({ name }) => name === "double").input_schema)]
    const events = yield* Effect.provide(turn(), testLayer(script, { tools: [tool(double, { input: Named })] }))
    expect(JSON.parse(tagged(events, "Text")[0].text)).toMatchObject({
      properties: { n: { type: "integer" } },
      required: ["n"],
    })
  }),
)
