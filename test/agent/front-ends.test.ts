import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Layer, Logger, Scope } from "effect"
import { TestClock } from "effect/testing"
import { attachedFrontEnds } from "../../src/agent/session/front-ends.ts"
import { QUESTION_TIMEOUT_MS } from "../../src/domain/limits.ts"
import { FrontEnds } from "../../src/services/session/front-ends.ts"
import { makeGate } from "../support/in-memory.ts"
import { newJournal } from "../support/journal.ts"

const test = (name: string, body) =>
  it.effect(name, () =>
    Effect.flatMap(FrontEnds, Effect.fnUntraced(body)).pipe(
      Effect.provide([Layer.provide(attachedFrontEnds, newJournal), Logger.layer([])]),
    ),
  )
const QUESTION = { kind: "permission", title: "May I?" }
const ask = ({ answer }) => answer
const mute = { id: "mute" }

test("the first answer wins, and the other questions are withdrawn", function* ({ join, poll }) {
  const withdrawn = yield* Deferred.make()
  const slow = { id: "slow", answer: Effect.onInterrupt(Effect.never, () => Deferred.succeed(withdrawn, true)) }
  yield* Effect.forEach([slow, { id: "quick", answer: Effect.succeed("yes") }], join)

  expect(yield* poll(slow, QUESTION, ask)).toBe("yes")
  expect(yield* Deferred.isDone(withdrawn)).toBe(true)
})

test("a bystander's lack of an answer decides nothing, but the prompter's does", function* ({ join, poll }) {
  const declines = { id: "declines", answer: Effect.undefined }
  const late = { id: "late", answer: Effect.delay(Effect.succeed("yes"), 1000) }
  yield* Effect.forEach([declines, late, { id: "broken", answer: Effect.die("A bug") }], join)

  expect(yield* poll(declines, QUESTION, ask)).toBe(undefined)
  const polling = yield* Effect.forkChild(poll(late, QUESTION, ask))
  yield* TestClock.adjust(1000)
  expect(yield* Fiber.join(polling)).toBe("yes")
})

test("for a prompter that cannot be asked, the question ends when nobody is left", function* ({ join, poll }) {
  expect(yield* poll(mute, QUESTION, ask)).toBe(undefined)

  const gate = makeGate()
  const stay = yield* Scope.make()
  yield* Scope.provide(join({ id: "watcher", answer: gate.pass }), stay)
  const polling = yield* Effect.forkChild(poll(mute, QUESTION, ask))
  yield* gate.reached
  yield* Scope.close(stay, Exit.void)
  expect(yield* Fiber.join(polling)).toBe(undefined)
})

test("a question outlasts its prompter's connection, and is put to whoever comes", function* ({ join, poll }) {
  const polling = yield* Effect.forkChild(poll({ id: "gone", answer: Effect.never }, QUESTION, ask))
  yield* TestClock.adjust(QUESTION_TIMEOUT_MS - 1)
  yield* join({ id: "newcomer", answer: Effect.succeed("yes") })
  expect(yield* Fiber.join(polling)).toBe("yes")
})

test("a question that nobody answers times out", function* ({ join, poll }) {
  const silent = { id: "silent", answer: Effect.never }
  yield* join(silent)
  const polling = yield* Effect.forkChild(poll(silent, QUESTION, ask))
  yield* TestClock.adjust(QUESTION_TIMEOUT_MS)
  expect(yield* Fiber.join(polling)).toBe(undefined)
})
