import { expect, it } from "@effect/vitest"
import { Cause, Effect, Exit, Option, Schema, Stream, Tracer } from "effect"
import { makeTool, ModelError, startSession } from "../../src/index.ts"
import { testLayer } from "../../src/testing.ts"
import { use } from "../support/in-memory.ts"

const own = makeTool({
  name: "own",
  description: "Own.",
  input: Schema.Struct({ text: Schema.String }),
  readOnly: true,
  run: () => Effect.andThen(Effect.withSpan(Effect.void, "inside"), Effect.fail(new Error("PRIVATE result"))),
})

const spansOf = Effect.fnUntraced(function* (script) {
  const spans = []
  const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1] })
  yield* Effect.gen(function* () {
    const session = yield* Effect.withSpan(startSession({ cwd: "/" }), "opener")
    yield* Effect.withSpan(Effect.ignore(Stream.runDrain(session.prompt("PRIVATE prompt"))), "prompter")
  }).pipe(Effect.scoped, Effect.provide(testLayer(script, { tools: [own], modelId: "m" })), Effect.withTracer(tracer))
  return spans
})

it.effect("a turn, its requests and its calls are spans under the prompter's, and a subagent's under its call", () =>
  Effect.gen(function* () {
    const spans = yield* spansOf([
      use("task", { description: "d", prompt: "p" }),
      use("own", { text: "" }),
      "Inner.",
      "Done.",
    ])
    expect(spans.slice(2).map(({ name, parent }) => `${Option.getOrThrow(parent).name} > ${name}`)).toEqual([
      "prompter > invoke_agent tandem",
      "invoke_agent tandem > chat m",
      "invoke_agent tandem > execute_tool task",
      "execute_tool task > chat m",
      "execute_tool task > execute_tool own",
      "execute_tool own > inside",
      "execute_tool task > chat m",
      "invoke_agent tandem > chat m",
    ])
    expect(Object.fromEntries(spans[3].attributes)).toMatchObject({
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": "m",
      "gen_ai.usage.output_tokens": 0,
    })
  }),
)

it.effect("spans tell a failure by its type, and hold no text of a prompt, a call or an error", () =>
  Effect.gen(function* () {
    const failure = () => Effect.fail(new ModelError({ reason: "fatal", message: "PRIVATE complaint" }))
    const spans = yield* spansOf([use("own", { text: "PRIVATE input" }), use("PRIVATE"), failure])
    const outcomeOf = ({ exit }) => (Exit.isSuccess(exit) ? JSON.stringify(exit.value) : Cause.pretty(exit.cause))

    expect(spans.flatMap(({ attributes }) => attributes.get("error.type") ?? [])).toEqual([
      "ModelError",
      "tool_error",
      "tool_error",
      "ModelError",
    ])
    expect(
      spans
        .slice(2)
        .flatMap((span) => [span.name, ...span.attributes.values(), outcomeOf(span.status)])
        .join(),
    ).not.toContain("PRIVATE")
  }),
)
