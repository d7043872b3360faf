import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Stream } from "effect"
import { deleteSession, fileStore, listSessions, loadSession, startSession } from "../../src/index.ts"
import { testLayer } from "../../src/testing.ts"
import { makeGate, oneTurn, scratchFolder, tagged, use } from "../support/in-memory.ts"

const lastWords = ({ messages }) => messages.at(-1).content.at(-1).text
const said = (events) =>
  tagged(events, "Text")
    .map(({ text }) => text)
    .join("")

it.effect("a session is listed, loaded with its history, continued and deleted", () =>
  Effect.gen(function* () {
    const resource = { type: "resource", resource: { uri: "notes:a", text: "long ".repeat(5000) } }
    const id = yield* Effect.scoped(
      Effect.gen(function* () {
        const session = yield* startSession({ cwd: "/" })
        const live = yield* Stream.runCollect(session.prompt([{ type: "text", text: "First" }, resource]))
        expect(live[0].prompt[1]).toEqual(resource)
        return session.id
      }),
    )
    expect(yield* Stream.runCollect(listSessions({ cwd: "/" }))).toMatchObject([{ id, title: "First" }])
    expect(yield* Stream.runCollect(listSessions({ cwd: "/usr" }))).toEqual([])

    const loaded = yield* loadSession(id, { cwd: "/" })
    const history = yield* Stream.runCollect(loaded.history)
    expect([tagged(history, "Prompted")[0].prompt[1], said(history)]).toEqual([resource, "One."])
    expect(said(yield* Stream.runCollect(loaded.prompt("Second")))).toBe("3 messages")

    yield* deleteSession(id)
    expect(yield* Effect.flip(loadSession(id, { cwd: "/" }))).toMatchObject({ reason: "unknown_session" })
    expect(yield* Effect.flip(Stream.runDrain(loaded.prompt("Third")))).toMatchObject({ _tag: "StoreError" })
  }).pipe(Effect.provide(testLayer(["One.", ({ messages }) => `${messages.length} messages`]))),
)

it.effect("a list goes on past its first page", () =>
  Effect.gen(function* () {
    for (let n = 0; n < 60; n++) yield* Effect.scoped(oneTurn())
    const ids = (yield* Stream.runCollect(listSessions())).map(({ id }) => id)
    expect([ids.length, new Set(ids).size]).toEqual([60, 60])
  }).pipe(Effect.provide(testLayer(Array.from({ length: 60 }, () => "Done.")))),
)

it.effect("a session that another layer holds is refused with the holder's name", () =>
  Effect.gen(function* () {
    const options = { store: fileStore, env: { HOME: yield* scratchFolder } }
    const elsewhere = (effect) => Effect.flip(Effect.provide(effect, testLayer([], options)))
    yield* Effect.gen(function* () {
      const { id } = yield* startSession({ cwd: "/" })
      const refusal = { _tag: "SessionError", reason: "held_elsewhere", holder: `pid ${process.pid}` }
      expect(yield* elsewhere(loadSession(id, { cwd: "/" }))).toMatchObject(refusal)
      expect(yield* elsewhere(deleteSession(id))).toMatchObject(refusal)
    }).pipe(Effect.scoped, Effect.provide(testLayer([], options)))
  }),
)

it.effect("a running turn is steered and configured, and both take effect at its next step", () => {
  const gate = makeGate()
  const script = [() => Effect.as(gate.pass, use("glob", {})), (request) => `${request.model}: ${lastWords(request)}`]
  return Effect.gen(function* () {
    const session = yield* startSession({ cwd: "/" })
    expect(yield* session.steer("Too early.")).toBe(false)
    const turn = yield* Effect.forkChild(Stream.runCollect(session.prompt("Go.")))
    yield* gate.reached
    expect(yield* session.steer("Be brief.")).toBe(true)
    yield* session.configure({ model: "other", mode: undefined })
    yield* gate.open

    expect(said(yield* Fiber.join(turn))).toBe("other: Be brief.")
    expect(yield* session.options).toEqual({ mode: "default", model: "other", effort: "default" })
  }).pipe(Effect.provide(testLayer(script)))
})

it.effect("a cancel ends the running turn's stream with its stop reason", () => {
  const gate = makeGate()
  return Effect.gen(function* () {
    const session = yield* startSession({ cwd: "/" })
    const turn = yield* Effect.forkChild(Stream.runCollect(session.prompt("Go.")))
    yield* gate.reached
    yield* session.cancel
    expect((yield* Fiber.join(turn)).at(-1)).toMatchObject({ _tag: "TurnEnded", stop: "cancelled" })
  }).pipe(Effect.provide(testLayer([() => gate.pass])))
})

it.effect.each([
  { systemPrompt: "Only this.", expected: /^Only this\.$/ },
  { systemPrompt: (builtIn) => `${builtIn}\nAnd this.`, expected: /^You are Tandem[^]*\nAnd this\.$/ },
])("the system prompt is replaced or added to: $expected", ({ systemPrompt, expected }) =>
  Effect.gen(function* () {
    expect(said(yield* oneTurn())).toMatch(expected)
  }).pipe(Effect.provide(testLayer([({ system }) => system], { systemPrompt }))),
)
