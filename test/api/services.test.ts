import { mkdirSync, writeFileSync } from "node:fs"
import { expect, it, vi } from "@effect/vitest"
import { Config, ConfigProvider, Context, Data, Effect, Layer, Logger, Schema } from "effect"
import * as Tandem from "../../src/index.ts"
import { scriptedModel, testLayer } from "../../src/testing.ts"
import { lastResult, oneTurn, scratchFolder, tagged, use } from "../support/in-memory.ts"
import { ModelServer } from "../support/model-server.ts"

class Tracker extends Context.Service()("Tracker") {}

const tool = (run) =>
  Tandem.makeTool({ name: "own", description: "Own.", input: Schema.Struct({}), readOnly: true, run })
const results = (options, script = [use("own"), "Done."], session = {}) =>
  Effect.map(Effect.provide(oneTurn(session), testLayer(script, options)), (events) => tagged(events, "CallEnded"))

it.effect("a tool gets the layer's services, the session, and a scope that ends with the call", () =>
  Effect.gen(function* () {
    const order = []
    const run = Effect.fn(function* () {
      yield* Effect.addFinalizer(() => Effect.sync(() => order.push("released")))
      return `${String(yield* Tracker)} in ${(yield* Tandem.CurrentSession).id}`
    })
    const script = [use("own"), (request) => (order.push(lastResult(request)), "Done.")]
    yield* Effect.provide(
      oneTurn(),
      Layer.provide(testLayer(script, { tools: [tool(run)] }), Layer.succeed(Tracker, "tickets")),
    )
    expect(order).toEqual(["released", "tickets in session-1"])
  }),
)

it.effect("only the chosen built-in tools are offered, or run", () =>
  Effect.gen(function* () {
    const [ended] = yield* results({ builtIn: ["grep", "read"], tools: [tool(() => Effect.succeed(""))] }, [
      use("bash"),
      "Done.",
    ])
    expect(ended.text).toBe("There is no tool named bash. There are: read, grep, own.")
  }),
)

class Gone extends Data.TaggedError("Gone") {}

it.effect.each([
  [new Gone({ ticket: 7 }), 'Gone: {"ticket":7}'],
  [new Gone(), "Gone"],
  [new RangeError(), "RangeError"],
  [{}, "It failed, and gave no reason."],
])("an error with no message is described: %#", ([error, text]) =>
  Effect.gen(function* () {
    expect(yield* results({ tools: [tool(() => Effect.fail(error))] })).toMatchObject([{ failed: true, text }])
  }),
)

it.effect("a tool's defect is logged with its stack and without the key, and a failure is not logged", () =>
  Effect.gen(function* () {
    const logged = []
    const key = "sk-ant-dummy-key-for-tests"
    const brokenHelper = () => {
      throw new Error(`A bug with ${key}`)
    }
    const logger = Logger.layer([Logger.make(({ message }) => logged.push(message.join(" ")))])
    for (const run of [() => Effect.sync(brokenHelper), () => Effect.fail(new Error("Expected"))])
      yield* Effect.provide(
        results({ tools: [tool(run)], env: { ANTHROPIC_API_KEY: key, HOME: "/nonexistent" } }),
        logger,
      )

    expect(logged).toEqual([expect.stringMatching(/tool own[^]*A bug with \[redacted][^]*brokenHelper/)])
  }),
)

it.effect.each(["title", "paths"])("a defect in a tool's %s is logged, and the call still runs", (part) =>
  Effect.gen(function* () {
    const logged = []
    const logger = Logger.layer([Logger.make(({ message }) => logged.push(message.join(" ")))])
    const broken = { ...tool(() => Effect.succeed("Ran.")), [part]: () => JSON.parse("{") }
    expect(yield* Effect.provide(results({ tools: [broken] }), logger)).toMatchObject([{ failed: false, text: "Ran." }])
    expect(logged).toEqual([expect.stringMatching(/tool own[^]*SyntaxError/)])
  }),
)

it.effect("an agent runs on any provider of the embedder's model layer, which needs none of Tandem's keys", () =>
  Effect.gen(function* () {
    const HOME = yield* scratchFolder
    mkdirSync(`${HOME}/.claude/agents`, { recursive: true })
    writeFileSync(`${HOME}/.claude/agents/far.md`, "---\nname: far\ndescription: Far.\nmodel: beta/m\n---\nWork.")
    const script = [use("task", { description: "d", prompt: "p", agent: "far" }), ({ model }) => model, "Done."]
    const model = Layer.effect(
      Tandem.ModelClient,
      Tandem.ModelClient.useSync((inner) => ({ ...inner, providerOf: (id) => Effect.succeed(id.split("/")[0]) })),
    ).pipe(Layer.provide(scriptedModel(script)))
    expect(yield* results({ model, modelId: "alpha/m", env: { HOME } })).toMatchObject([{ text: "beta/m" }])
  }),
)

it.effect("a runner of the embedder's own is asked about like any other, and a refused call never reaches it", () =>
  Effect.gen(function* () {
    const ran = []
    const toolRunner = Layer.succeed(Tandem.ToolRunner, {
      tools: Effect.succeed([{ name: "own", description: "Own.", input: Schema.Struct({ n: Schema.Int }) }]),
      run: ({ input }) => Effect.sync(() => (ran.push(input.n), { text: "Ran." })),
    })
    const script = [use("own", { n: 1 }), use("own", { n: 2 }), use("own", {}), "Done."]
    const ended = yield* results({ toolRunner }, script, { approve: ({ call }) => Effect.succeed(call.input.n === 2) })
    expect([ran, ended.map(({ failed }) => failed)]).toEqual([[2], [true, false, true]])
  }),
)

it.effect("a model layer may fail, and its error is the layer's", () =>
  Effect.gen(function* () {
    const model = Layer.unwrap(Effect.map(Config.String("REPLY"), (reply) => scriptedModel([reply])))
    const turnWith = (values) =>
      Effect.provide(
        oneTurn(),
        Layer.provide(testLayer([], { model }), ConfigProvider.layer(ConfigProvider.fromUnknown(values))),
      )

    expect(tagged(yield* turnWith({ REPLY: "Configured." }), "Text")).toMatchObject([{ text: "Configured." }])
    expect(yield* Effect.flip(turnWith({}))).toMatchObject({ _tag: "ConfigError" })
  }),
)

it.effect("one layer that is used twice is one Tandem, and two layers share nothing", () =>
  Effect.gen(function* () {
    const layerFor = (modelId) =>
      Tandem.layer({ model: scriptedModel([]), store: Tandem.memoryStore, env: { HOME: "/nonexistent" }, modelId })
    const modelOfNew = Effect.flatMap(Tandem.startSession({ cwd: "/" }), ({ options }) => options)
    const outer = layerFor("outer")
    yield* Effect.gen(function* () {
      expect(yield* Effect.provide(modelOfNew, layerFor("inner"))).toMatchObject({ model: "inner" })
      expect(yield* Effect.provide(Tandem.EditorFs, outer)).toBe(yield* Tandem.EditorFs)
    }).pipe(Effect.scoped, Effect.provide(outer))
  }),
)

it.live("custom headers come from the env option, and not from the process", () =>
  Effect.gen(function* () {
    const server = yield* Effect.acquireRelease(
      Effect.promise(() => ModelServer.start()),
      (started) => Effect.sync(() => started.stop()),
    )
    vi.stubEnv("ANTHROPIC_CUSTOM_HEADERS", "X-Process: no\nAuthorization: no")
    yield* Effect.addFinalizer(() => Effect.sync(() => vi.unstubAllEnvs()))
    const env = {
      HOME: yield* scratchFolder,
      ANTHROPIC_BASE_URL: server.url,
      ANTHROPIC_API_KEY: "dummy",
      ANTHROPIC_CUSTOM_HEADERS: "X-Team: ours",
    }
    yield* Effect.provide(oneTurn(), Tandem.layer({ env, store: Tandem.memoryStore }))

    expect(server.headers.at(-1)).toMatchObject({ "x-team": "ours", authorization: "Bearer dummy" })
    expect(server.headers.at(-1)).not.toHaveProperty("x-process")
  }),
)
