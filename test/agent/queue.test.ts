import { expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Layer, Scope } from "effect"
import { TestClock } from "effect/testing"
import { attachedFrontEnds } from "../../src/agent/session/front-ends.ts"
import { makeTurnQueue } from "../../src/agent/turn/queue.ts"
import { Inbox, steeringInbox } from "../../src/agent/turn/steering.ts"
import { Journal } from "../../src/services/session/journal.ts"
import { newJournal } from "../support/journal.ts"

const services = Layer.provideMerge(Layer.merge(attachedFrontEnds, steeringInbox), newJournal)
const [ada, bob] = [{ id: "a" }, { id: "b" }]
const words = [{ type: "text", text: "Also this." }]

/** Each turn of this queue takes a second, and takes steering in its middle third. */
const setUp = Effect.gen(function* () {
  const inbox = yield* Inbox
  const seen = { started: [], held: 0 }
  const run = Effect.fnUntraced(function* ({ turnId }) {
    seen.started.push(turnId)
    yield* Effect.all([Effect.sleep(300), inbox.open, Effect.sleep(400), inbox.close, Effect.sleep(300)])
    return "end_turn"
  })
  const queue = yield* makeTurnQueue(run, () => (seen.held++, () => seen.held--))
  const submitAll = (...prompters) => Effect.forEach(prompters, (from, n) => queue.submit([], from, `${from.id}${n}`))
  return { queue, seen, submitAll }
})
const resultsOf = (turns) => Effect.forEach(turns, ({ result }) => result)
const test = (name: string, body) =>
  it.effect(name, () => Effect.provide(Effect.flatMap(setUp, Effect.fnUntraced(body)), services))

test("turns run one at a time in order, and each keeps the session open until it ends", function* ({
  seen,
  submitAll,
}) {
  const turns = yield* submitAll(ada, bob, ada)
  yield* TestClock.adjust(1500)
  expect(seen).toEqual({ started: ["a0", "b1"], held: 2 })
  yield* TestClock.adjust(1500)
  expect([yield* resultsOf(turns), seen.held]).toEqual([["end_turn", "end_turn", "end_turn"], 0])
})

test("a cancel stops the running turn and the canceller's queued ones, which never start", function* ({
  queue,
  seen,
  submitAll,
}) {
  const turns = yield* submitAll(ada, bob, ada, bob)
  yield* TestClock.adjust(1)
  yield* queue.cancel(bob)
  yield* TestClock.adjust(1000)
  expect(yield* resultsOf(turns)).toEqual(["cancelled", "cancelled", "end_turn", "cancelled"])
  expect(seen.started).toEqual(["a0", "a2"])
})

test("a turn that is cancelled while it waits does not let the next one overtake", function* ({ seen, submitAll }) {
  const [, second] = yield* submitAll(ada, ada, ada)
  yield* second.cancel
  yield* TestClock.adjust(999)
  expect(seen.started).toEqual(["a0"])
})

test("steering waits for a turn that is starting, and is refused once the last has ended", function* ({
  queue,
  submitAll,
}) {
  yield* submitAll(ada)
  const early = yield* Effect.forkChild(queue.steer(words, bob))
  yield* TestClock.adjust(800)
  const late = yield* Effect.forkChild(queue.steer(words, bob))
  yield* TestClock.adjust(200)
  expect(yield* Fiber.joinAll([early, late])).toEqual([true, false])
  expect((yield* Journal).events).toMatchObject([{ _tag: "Steered", from: "b" }])
})

it.effect("closing the session stops every turn, and says so in the log", () =>
  Effect.gen(function* () {
    const scope = yield* Scope.make()
    const { seen, submitAll } = yield* Scope.provide(setUp, scope)
    const turns = yield* submitAll(ada, bob)
    yield* TestClock.adjust(1)
    yield* Scope.close(scope, Exit.void)

    expect([yield* resultsOf(turns), seen.started]).toEqual([["cancelled", "cancelled"], ["a0"]])
    expect((yield* Journal).events).toMatchObject([{ text: expect.stringContaining("interrupted") }])
  }).pipe(Effect.provide(services)),
)
