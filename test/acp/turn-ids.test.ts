import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber } from "effect"
import { withMeta } from "../../src/acp/v1/meta.ts"
import { followSession } from "../../src/frontends/connect/followed-session.ts"
import { openHalfDuplex } from "../../src/frontends/gateway/post/half-duplex.ts"
import { testLayer } from "../../src/testing.ts"
import { machine, projectFolder, rawClient, texts } from "./in-memory.ts"

const FOLLOWS_TURNS = { clientCapabilities: { _meta: { tandem: { turns: true } } } }

const promptOf = (sessionId: string, turn?: unknown) => withMeta({ sessionId, prompt: texts("Go.") }, { turn })
const wordsIn = (messages) => messages.map((message) => message.params?.update.content?.text ?? "").join("")
/** The turn of each piece of the agent's words. */
const turnsOf = ({ updates }) =>
  updates.filter(({ update }) => update.sessionUpdate === "agent_message_chunk").map(({ _meta }) => _meta.tandem.turn)

/** A half-duplex caller that is attached to a session. */
const caller = Effect.fnUntraced(function* (sessionId: string, cwd: string) {
  const { exchange } = yield* openHalfDuplex
  const post = (method: string, params: object) => exchange({ _tag: "Request", id: 1, method, params })
  yield* post("initialize", { protocolVersion: 1 })
  yield* post("session/resume", { sessionId, cwd })
  return post
})

it.effect("a turn's updates carry its id, through a relay too, to the clients that follow turns", () =>
  Effect.gen(function* () {
    const start = yield* machine
    const cwd = yield* projectFolder
    const editor = yield* (yield* start("first", ["One.", "Two."])).connect()
    const { sessionId } = yield* editor.request("session/new", { cwd })
    const follower = yield* (yield* start("second")).connect(FOLLOWS_TURNS)
    yield* follower.request("session/load", { sessionId, cwd })

    yield* editor.request("session/prompt", promptOf(sessionId, "the-editors"))
    yield* follower.request("session/prompt", promptOf(sessionId, "relayed_2"))
    yield* editor.hears("Two.")
    expect(turnsOf(follower)).toEqual(["the-editors", "relayed_2"])
    expect(turnsOf(editor)).toEqual([undefined, undefined])
  }),
)

it.effect("a turn with a malformed id, or with none, gets one of its own", () =>
  Effect.gen(function* () {
    const client = yield* rawClient(FOLLOWS_TURNS)
    const { sessionId } = yield* client.request("session/new", { cwd: yield* projectFolder })
    const given = [undefined, "", "../up", "x".repeat(65), 7]
    for (const turn of given) yield* client.request("session/prompt", promptOf(sessionId, turn))
    expect(turnsOf(client)).toEqual(given.map(() => expect.stringMatching(/^[\w-]{1,64}$/)))
    expect(new Set(turnsOf(client)).size).toBe(given.length)
  }).pipe(Effect.provide(testLayer(Array(5).fill("Done.")))),
)

it.effect("the id of an earlier turn is refused, unless its message is being sent again", () =>
  Effect.gen(function* () {
    const client = yield* rawClient(FOLLOWS_TURNS)
    const { sessionId } = yield* client.request("session/new", { cwd: yield* projectFolder })
    const send = (message?: string) => client.request("session/prompt", withMeta(promptOf(sessionId, "a"), { message }))
    yield* send("first")
    expect(yield* send("first")).toMatchObject({ stopReason: "end_turn" })
    for (const message of ["second", undefined])
      expect(yield* Effect.flip(send(message))).toMatchObject({ code: -32602 })
    expect(turnsOf(client)).toEqual(["a"])
  }).pipe(Effect.provide(testLayer(["Done."]))),
)

it.effect("posts that overlap each get the updates that they caused", () =>
  Effect.gen(function* () {
    const asked = yield* Deferred.make()
    const release = yield* Deferred.make()
    const slow = () => Deferred.succeed(asked, undefined).pipe(Effect.andThen(Deferred.await(release)))
    yield* Effect.gen(function* () {
      const cwd = yield* projectFolder
      const editor = yield* rawClient()
      const { sessionId } = yield* editor.request("session/new", { cwd })
      const post = yield* caller(sessionId, cwd)
      yield* Effect.forkChild(editor.prompt(sessionId, "Go."))
      yield* Deferred.await(asked)

      const waiting = yield* Effect.forEach([undefined, "named"], (turn) =>
        Effect.forkChild(post("session/prompt", promptOf(sessionId, turn)), { startImmediately: true }),
      )
      const [modeUpdate] = yield* post("session/set_mode", { sessionId, modeId: "plan" })
      expect(modeUpdate.params.update).toMatchObject({ currentModeId: "plan" })
      yield* Deferred.succeed(release, "The editor's.")
      const [first, second] = yield* Fiber.joinAll(waiting)
      expect([wordsIn(first), wordsIn(second)]).toEqual(["One.", "Two."])
      expect(second.find(({ params }) => params?.update.content).params._meta.tandem.turn).toBe("named")
    }).pipe(Effect.scoped, Effect.provide(testLayer([slow, "One.", "Two."])))
  }),
)

it.effect("a posted prompt gets its updates from a holder that sends no turn ids", () =>
  Effect.gen(function* () {
    const start = yield* machine
    const cwd = yield* projectFolder
    const withoutIds = (line: string) => line.replace(/,"turn":"[\w-]+"/, "")
    const editor = yield* (yield* start("old", ["Hello."], { toRelays: withoutIds })).connect()
    const { sessionId } = yield* editor.request("session/new", { cwd })
    const post = yield* (yield* start("gateway")).run(caller(sessionId, cwd))
    const messages = yield* post("session/prompt", promptOf(sessionId))
    expect(wordsIn(messages)).toBe("Hello.")
    expect(JSON.stringify(messages)).not.toContain('"turn"')
  }),
)

const mark = (tandem: object, turn?: string) => withMeta({ update: { _meta: { tandem } } }, { turn })

it.effect("--connect takes a prompt's outcome from the marks of its own turn", () =>
  Effect.gen(function* () {
    const session = followSession("s", {})
    const [neverArrived, arrived] = [session.followPrompt("a"), session.followPrompt("b")]
    session.onUpdate(mark({ running: true, own: true }, "b"))
    session.onUpdate(mark({ running: false, stopReason: "max_tokens" }, "b"))
    expect(yield* arrived.outcome).toEqual({ stopReason: "max_tokens" })
    expect(yield* Effect.flip(neverArrived.outcome)).toMatchObject({ _tag: "ConnectionLost" })
  }),
)

it.effect("--connect goes by the order of its own turns where the marks have no ids", () =>
  Effect.gen(function* () {
    const session = followSession("s", {})
    const prompt = session.followPrompt("a")
    session.onUpdate(mark({ running: true, own: false }))
    session.onUpdate(mark({ running: false, stopReason: "end_turn" }))
    session.onUpdate(mark({ running: true, own: true }))
    session.onUpdate(mark({ running: false, error: "Overloaded." }))
    expect(yield* Effect.flip(prompt.outcome)).toMatchObject({ message: "Overloaded." })
  }),
)
