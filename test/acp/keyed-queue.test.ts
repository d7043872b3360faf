import { expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { makeKeyedQueue } from "../../src/acp/rpc/keyed-queue.ts"

it.effect("steps of one key run in the order that they joined, however they are started", () =>
  Effect.gen(function* () {
    const inOrder = makeKeyedQueue()
    const done = []
    const steps = [30, 20, 10].map((millis) =>
      inOrder(
        "a",
        Effect.delay(
          Effect.sync(() => done.push(millis)),
          millis,
        ),
      ),
    )
    const all = yield* Effect.forkChild(Effect.all(steps.toReversed(), { concurrency: "unbounded" }))
    yield* TestClock.adjust(60)
    yield* Fiber.join(all)
    expect(done).toEqual([30, 20, 10])
  }),
)

it.effect("a stuck step holds up no other key", () =>
  Effect.gen(function* () {
    const inOrder = makeKeyedQueue()
    yield* Effect.forkChild(inOrder("a", Effect.never), { startImmediately: true })
    expect(yield* inOrder("b", Effect.succeed("ran"))).toBe("ran")
  }),
)

it.effect("the next step runs after one that failed or was interrupted", () =>
  Effect.gen(function* () {
    const inOrder = makeKeyedQueue()
    expect(yield* Effect.flip(inOrder("a", Effect.fail("no")))).toBe("no")
    const stuck = yield* Effect.forkChild(inOrder("a", Effect.never), { startImmediately: true })
    const next = inOrder("a", Effect.succeed("ran"))
    yield* Fiber.interrupt(stuck)
    expect(yield* next).toBe("ran")
  }),
)
