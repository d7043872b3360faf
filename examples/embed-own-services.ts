// Every service that the core requires, written or wrapped by the program. It needs no key, disk or network.
import { Config, Console, Effect, Layer, Queue, Stream } from "effect"
import * as Tandem from "tandem-acp"

// A model that is configured by `Config`. It edits one file, and then says what the edit gave.
const Model = Layer.effect(
  Tandem.ModelClient,
  Effect.gen(function* () {
    const greeting = yield* Config.String("GREETING").pipe(Config.withDefault("Hello"))
    const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }
    const input = { path: "notes.txt", old_string: "Draft", new_string: greeting }
    return {
      contextWindow: () => Effect.succeed(100_000),
      choices: Effect.succeed([]),
      stream: ({ messages }) =>
        Stream.succeed<Tandem.ModelEvent>({
          _tag: "Done",
          reply:
            messages.length === 1
              ? { blocks: [{ type: "tool_use", id: "one", name: "edit", input }], stop: "tool_use", usage, garbled: [] }
              : { blocks: [{ type: "text", text: "Done." }], stop: "end_turn", usage, garbled: [] },
        }),
    }
  }),
)

// Files in the program's own workspace.
const workspace = new Map([["/notes.txt", "Draft"]])
const current = (path: string): Tandem.CurrentFile | undefined => {
  const text = workspace.get(path)
  return text === undefined ? undefined : { text, unsaved: true }
}
const Files = Layer.succeed(Tandem.EditorFs, {
  read: (path) => Effect.sync(() => current(path)),
  update: (path, change) =>
    Effect.gen(function* () {
      const before = current(path)
      const text = yield* change(before)
      workspace.set(path, text)
      return { before, wanted: text, saved: text }
    }),
})

// Two of the built-in tools, with each call audited.
const Tools = Layer.effect(
  Tandem.ToolRunner,
  Tandem.ToolRunner.useSync((inner) => ({
    tools: inner.tools,
    run: (call) => Effect.andThen(Console.log(`audit: ${call.name} in ${call.cwd}`), inner.run(call)),
  })),
).pipe(Layer.provide(Tandem.toolRunner({ builtIn: ["read", "edit"] })))

// A store for one session, with no other process to lock it against.
const records: Array<string> = []
const contents = new Map<string, string>()
const Store = Layer.merge(
  Layer.succeed(Tandem.SessionStore, {
    create: () => Effect.succeed("only"),
    open: () =>
      Effect.succeed({
        records: Stream.fromArray(records),
        append: (batch) =>
          Effect.sync(() => {
            records.push(...batch.records)
            batch.contents.forEach((text, digest) => contents.set(digest, text))
          }),
        content: (digest) => Effect.sync(() => contents.get(digest)),
        sync: Effect.void,
        report: () => Effect.void,
      }),
    list: () => Effect.succeed({ entries: [], unreadable: [], more: false }),
    remove: () => Effect.fail(new Tandem.StoreError({ message: "This store keeps everything." })),
    isArchived: () => Effect.succeed(false),
    setArchived: () => Effect.void,
  }),
  Layer.succeed(Tandem.SessionLocks, { claim: () => Effect.succeed({}) }),
)

// JSON-RPC behind a prefix, as on a channel that carries other traffic too.
const Codec = Layer.effect(
  Tandem.RpcCodec,
  Tandem.RpcCodec.useSync((json) => ({
    encode: (message) => `acp ${json.encode(message)}`,
    decode: (line) => (typeof line === "string" && line.startsWith("acp ") ? json.decode(line.slice(4)) : undefined),
  })),
).pipe(Layer.provide(Tandem.jsonCodec))

const TandemLive = Tandem.layerCore.pipe(
  Layer.provide([Model, Files, Tools, Store, Codec]),
  Layer.provide(Tandem.layerPlatform({ yes: true })),
)

const program = Effect.gen(function* () {
  // A transport over two queues.
  const toAgent = yield* Queue.unbounded<string>()
  const fromAgent = yield* Queue.unbounded<string>()
  const transport = Layer.succeed(Tandem.Transport, {
    lines: Stream.fromQueue(toAgent),
    send: (lines) => Effect.asVoid(Queue.offerAll(fromAgent, lines)),
    drained: Effect.void,
    halfDuplex: false,
  })
  yield* Effect.forkChild(Effect.provide(Tandem.serveAcp, transport))

  const codec = yield* Tandem.RpcCodec
  const request = Effect.fn(function* (method: string, params: object) {
    yield* Queue.offer(toAgent, codec.encode({ _tag: "Request", id: method, method, params }))
    while (true) {
      const message = codec.decode(yield* Queue.take(fromAgent))
      if (message?._tag === "Success") return message.result
      if (message?._tag === "Failure") return yield* Effect.fail(message.error)
    }
  })
  yield* request("initialize", { protocolVersion: 1 })
  yield* request("session/new", { cwd: "/" })
  const result = yield* request("session/prompt", { sessionId: "only", prompt: [{ type: "text", text: "Greet." }] })
  yield* Console.log(`${JSON.stringify(result)}, notes.txt: ${workspace.get("/notes.txt")}, ${records.length} records`)
})

await program.pipe(Effect.provide(TandemLive), Effect.runPromise)
