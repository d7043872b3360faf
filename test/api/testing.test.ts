import { existsSync, readFileSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Logger } from "effect"
import { cannedTools, testClient, testLayer } from "../../src/testing.ts"
import { lastResult, oneTurn, scratchFolder, tagged, use } from "../support/in-memory.ts"
import { death, eventually } from "../support/test.ts"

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

it.effect("a real command is cancelled under the test clock, even one that ignores SIGTERM", () =>
  Effect.gen(function* () {
    const cwd = yield* scratchFolder
    const client = yield* testClient({ cwd })
    const turn = yield* Effect.forkChild(client.prompt("Go."))
    const pid = yield* Effect.promise(() =>
      eventually(() => existsSync(`${cwd}/pid`) && Number(readFileSync(`${cwd}/pid`))),
    )
    yield* client.cancel

    expect(yield* Fiber.join(turn)).toBe("cancelled")
    expect(client.updates.findLast(({ status }) => status)).toMatchObject({ status: "failed" })
    yield* Effect.promise(() => death(pid))
  }).pipe(Effect.provide(testLayer([use("bash", { command: "trap '' TERM; echo $$ > pid; sleep 600" })]))),
)

it.effect("a job, and a command that leaves a child behind, do not wait for the test clock", () =>
  Effect.gen(function* () {
    const events = yield* oneTurn({ cwd: yield* scratchFolder, mode: "bypassPermissions" })
    expect(tagged(events, "CallEnded").map(({ text }) => text)).toEqual([
      "left\n",
      expect.stringContaining("Started job 1"),
      "[Still running.]",
      expect.stringMatching(/Killed|Stopped/),
    ])
  }).pipe(
    Effect.provide(
      testLayer([
        use("bash", { command: "sleep 600 & echo left" }),
        use("bash", { command: "sleep 600", background: true }),
        use("job", { id: 1 }),
        use("job", { id: 1, kill: true }),
        "Done.",
      ]),
    ),
  ),
)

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
