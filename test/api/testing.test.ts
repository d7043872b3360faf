import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Logger } from "effect"
import { cannedTools, testClient, testLayer } from "../src/testing.ts"

const use = (name, input = {}) => ({ calls: [{ name, input }] })
const lastResult = ({ messages }) => messages.at(-1).content[0].content[0].text

it.effect("the client lends unsaved text that is not on disk, and takes the edit", () =>
  Effect.gen(function* () {
    const buffers = new Map([["/unsaved.txt", "one\n"]])
    const client = yield* testClient({ cwd: "/", buffers })

    expect(yield* client.prompt("Go.")).toBe("end_turn")
    expect(buffers.get("/unsaved.txt")).toBe("two\n")
    expect(client.questions).toMatchObject([{ toolCall: { kind: "edit" } }])
  }).pipe(
    Effect.provide(
      testLayer([
        use("read", { path: "unsaved.txt" }),
        use("edit", { path: "unsaved.txt", old_string: "one", new_string: "two" }),
        "Done.",
      ]),
    ),
  ),
)

it.effect("canned tools stand in for the real ones", () =>
  Effect.gen(function* () {
    const client = yield* testClient({ cwd: "/" })
    yield* client.prompt("Go.")
    expect(client.text()).toBe("3 tests pass")
  }).pipe(Effect.provide(testLayer([use("bash"), lastResult], { toolRunner: cannedTools({ bash: "3 tests pass" }) }))),
)

it.effect("a real command runs and is cancelled under the test clock", () => {
  const asked = Deferred.makeUnsafe()
  const script = [use("bash", { command: "echo real" }), () => Effect.andThen(Deferred.succeed(asked, 0), Effect.never)]
  return Effect.gen(function* () {
    const client = yield* testClient({ cwd: "/" })
    const turn = yield* Effect.forkChild(client.prompt("Go."))
    yield* Deferred.await(asked)
    yield* client.cancel

    expect(yield* Fiber.join(turn)).toBe("cancelled")
    expect(JSON.stringify(client.updates.find(({ status }) => status === "completed"))).toContain("real")
  }).pipe(Effect.provide(testLayer(script)))
})

it.effect("a defect is -32603 in one line, and so is a script that has run out", () =>
  Effect.gen(function* () {
    const client = yield* testClient({ cwd: "/" })
    expect(yield* Effect.flip(client.prompt("One"))).toMatchObject({
      code: -32603,
      message: "Internal error: A bug here",
    })
    expect(yield* Effect.flip(client.prompt("Two"))).toMatchObject({
      code: -32603,
      message: "The script has no reply number 2.",
    })
  }).pipe(Effect.provide([testLayer([() => Effect.die(new Error("A bug\nhere"))]), Logger.layer([])])),
)

it.effect("sessions in memory are listed, replayed and deleted", () =>
  Effect.gen(function* () {
    const [first, second] = [yield* testClient({ cwd: "/" }), yield* testClient({ cwd: "/" })]
    const { sessionId } = first
    yield* first.prompt("Hello")

    expect((yield* second.call("session/list", {})).sessions).toMatchObject([{ sessionId, title: "Hello" }])
    yield* second.call("session/load", { sessionId, cwd: "/" })
    expect(second.text()).toBe("Hi.")
    yield* second.call("session/delete", { sessionId })
    expect((yield* second.call("session/list", {})).sessions).toEqual([])
  }).pipe(Effect.provide(testLayer(["Hi."]))),
)
