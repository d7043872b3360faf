import { expect, it } from "@effect/vitest"
import { Clock, Deferred, Effect, Fiber, Queue } from "effect"
import { TestClock } from "effect/testing"
import { HOLDER_SILENCE_MS } from "../../src/domain/limits.ts"
import { machine, projectFolder } from "./in-memory.ts"

/** A session that the agent `first` holds, and that a client of the agent `second` has loaded. */
const sharedSession = Effect.fnUntraced(function* (firstScript, secondScript = []) {
  const start = yield* machine
  const cwd = yield* projectFolder
  const first = yield* start("first", firstScript)
  const owner = yield* first.connect()
  const { sessionId } = yield* owner.request("session/new", { cwd })
  const second = yield* start("second", secondScript)
  const visitor = yield* second.connect()
  yield* visitor.request("session/load", { sessionId, cwd })
  return { start, cwd, sessionId, first, owner, visitor }
})

/** Moves the clock on until `effect` has ended. */
const asTimePasses = (effect) => Effect.raceFirst(effect, Effect.forever(TestClock.adjust(100)))

/** Ends once the client's relay has noticed that the holder went, and has tried to attach again. */
const afterTakeOver = (client, sessionId: string, cwd: string) =>
  client
    .request("session/resume", { sessionId, cwd })
    .pipe(Effect.retry({ while: (error) => error.data.reason === "holder_lost" }))

/** A reply that never comes, and the wait until the model has been asked for it. */
const endlessReply = Effect.map(Deferred.make(), (asked) => ({
  reply: () => Effect.andThen(Deferred.succeed(asked, undefined), Effect.never),
  asked: Deferred.await(asked),
}))

it.effect("a relay's prompt runs in the holder, and both clients hear the answer", () =>
  Effect.gen(function* () {
    const { sessionId, owner, visitor } = yield* sharedSession(["From the first."])
    expect(yield* visitor.prompt(sessionId, "Go.")).toMatchObject({ stopReason: "end_turn" })
    yield* owner.hears("From the first.")
    expect([visitor.text(), owner.text("user_message_chunk")]).toEqual(["From the first.", "Go."])
  }),
)

it.effect("a relay takes over when the holder goes, and no update is lost or doubled", () =>
  Effect.gen(function* () {
    const { cwd, sessionId, first, owner, visitor } = yield* sharedSession(["One. "], ["Two."])
    yield* owner.prompt(sessionId, "Go.")
    yield* first.exit
    yield* afterTakeOver(visitor, sessionId, cwd)
    yield* visitor.prompt(sessionId, "Again.")
    expect(visitor.text()).toBe("One. Two.")
  }),
)

it.effect("of two relays one takes over, and the other relays to it", () =>
  Effect.gen(function* () {
    const { start, cwd, sessionId, first, visitor } = yield* sharedSession([], ["Hello."])
    const other = yield* (yield* start("third", ["Hello."])).connect()
    yield* other.request("session/load", { sessionId, cwd })
    yield* first.exit
    yield* afterTakeOver(other, sessionId, cwd)
    yield* other.prompt(sessionId, "Go.")
    yield* visitor.hears("Hello.")
    expect([visitor.text(), other.text()]).toEqual(["Hello.", "Hello."])
  }),
)

it.effect("a request in flight when the holder goes fails as holder_lost, and is not sent again", () =>
  Effect.gen(function* () {
    const { sessionId, first, visitor } = yield* sharedSession([], ["The only reply."])
    yield* first.suspend
    const turn = yield* Effect.forkChild(Effect.flip(visitor.prompt(sessionId, "Go.")))
    yield* Queue.take(first.heldUp)
    yield* first.exit
    expect(yield* Fiber.join(turn)).toMatchObject({ code: -32603, data: { reason: "holder_lost" } })
    yield* visitor.prompt(sessionId, "Again.")
    expect(visitor.text()).toBe("The only reply.")
  }),
)

it.effect("a silent holder is named, and serves again once it wakes", () =>
  Effect.gen(function* () {
    const { sessionId, first, visitor } = yield* sharedSession([])
    const setMode = visitor.request("session/set_mode", { sessionId, modeId: "plan" })
    yield* first.suspend
    expect(yield* asTimePasses(Effect.flip(setMode))).toMatchObject({
      message: expect.stringContaining("(first)"),
      data: { reason: "holder_silent" },
    })
    expect(yield* Clock.currentTimeMillis).toBeGreaterThanOrEqual(HOLDER_SILENCE_MS)
    yield* first.resume
    expect(yield* setMode).toEqual({})
  }),
)

it.effect("a holder whose turn is quiet is not silent, since it answers pings", () =>
  Effect.gen(function* () {
    const { reply, asked } = yield* endlessReply
    const { sessionId, visitor } = yield* sharedSession([reply])
    const turn = yield* Effect.forkChild(visitor.prompt(sessionId, "Go."))
    yield* asked
    yield* asTimePasses(Effect.sleep(10 * HOLDER_SILENCE_MS))
    yield* visitor.peer.notify("session/cancel", [{ sessionId }])
    expect(yield* Fiber.join(turn)).toMatchObject({ stopReason: "cancelled" })
  }),
)

it.effect("a holder that cannot be reached is named as held_elsewhere, until it lets go", () =>
  Effect.gen(function* () {
    const start = yield* machine
    const cwd = yield* projectFolder
    const remote = yield* start("host-a", [], { reachable: false })
    const { sessionId } = yield* (yield* remote.connect()).request("session/new", { cwd })
    const client = yield* (yield* start("host-b", ["Mine now."])).connect()
    for (const method of ["session/load", "session/resume", "session/delete"]) {
      expect(yield* Effect.flip(client.request(method, { sessionId, cwd }))).toMatchObject({
        code: -32603,
        data: { reason: "held_elsewhere", sessionId, holder: "host-a" },
      })
    }
    yield* remote.exit
    yield* client.request("session/resume", { sessionId, cwd })
    expect(yield* client.prompt(sessionId, "Go.")).toMatchObject({ stopReason: "end_turn" })
  }),
)

it.effect("a take-over that fails says why, and is tried again", () =>
  Effect.gen(function* () {
    const { start, cwd, sessionId, first, visitor } = yield* sharedSession([], ["Taken over."])
    const remote = yield* start("host-a", [], { reachable: false })
    const rival = yield* remote.connect()
    yield* first.exitWith(rival.request("session/resume", { sessionId, cwd }))
    const refusal = yield* asTimePasses(Effect.flip(afterTakeOver(visitor, sessionId, cwd)))
    expect(refusal).toMatchObject({ data: { reason: "held_elsewhere" } })

    yield* remote.exit
    yield* asTimePasses(visitor.prompt(sessionId, "Go."))
    expect(visitor.text()).toBe("Taken over.")
  }),
)

it.effect("a closed session is unknown to the client that closed it, and goes on for the others", () =>
  Effect.gen(function* () {
    const { sessionId, owner, visitor } = yield* sharedSession(["Still here."])
    yield* visitor.request("session/close", { sessionId })
    expect(yield* Effect.flip(visitor.prompt(sessionId, "Go."))).toMatchObject({ code: -32002 })
    yield* owner.prompt(sessionId, "Go.")
    expect([owner.text(), visitor.text()]).toEqual(["Still here.", ""])
  }),
)
