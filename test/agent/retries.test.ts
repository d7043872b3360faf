import { expect, it } from "@effect/vitest"
import { Clock, Effect, Fiber, Queue, Stream } from "effect"
import { TestClock } from "effect/testing"
import {
  BASH_DEFAULT_TIMEOUT_MS,
  MAX_MODEL_RETRIES,
  MAX_OUTAGE_RETRIES,
  MAX_RETRY_WAIT_MS,
} from "../../src/domain/limits.ts"
import { ModelError, startSession } from "../../src/index.ts"
import { testLayer } from "../../src/testing.ts"
import { scratchFolder, tagged, use } from "../support/in-memory.ts"

const busy = (more = {}) => new ModelError({ reason: "transient", message: "Busy.", ...more })

/** Runs a turn whose requests end as given, moving the clock on at each notice. Gives the time of each request. */
const play = Effect.fnUntraced(function* (...outcomes) {
  const times = []
  const notices = []
  const script = outcomes.map(
    (outcome) => () =>
      Effect.flatMap(
        Clock.currentTimeMillis,
        (now) => (times.push(now), typeof outcome === "string" ? Effect.succeed(outcome) : Effect.fail(outcome)),
      ),
  )
  const turn = Effect.flatMap(startSession({ cwd: "/" }), (session) =>
    Stream.runForEach(session.prompt("Go."), ({ _tag, text }) => {
      if (_tag !== "Noticed") return Effect.void
      notices.push(text)
      return TestClock.adjust(1000 * Number(/in (\d+) s/.exec(text)[1]))
    }),
  )
  const error = yield* turn.pipe(
    Effect.scoped,
    Effect.provide(testLayer(script)),
    Effect.match({ onSuccess: () => undefined, onFailure: (failure) => failure }),
  )
  return { times, notices, error }
})

it.effect(
  "a passing fault is retried a few times, each wait longer and announced, and then it is the turn's error",
  () =>
    Effect.gen(function* () {
      const { times, notices, error } = yield* play(...Array.from({ length: 9 }, () => busy()))
      const announced = notices.map((text) => Number(/^Busy\. Retrying in (\d+) s/.exec(text)[1]))

      expect([times.length, error.message]).toEqual([MAX_MODEL_RETRIES + 1, "Busy."])
      expect(announced).toEqual(announced.toSorted((a, b) => a - b))
      expect([announced[0], announced.at(-1) >= 7, notices.at(-1).endsWith("(5 of 5).")]).toEqual([1, true, true])
    }),
)

it.effect("an overload is waited out for minutes, however short a wait the API asks for", () =>
  Effect.gen(function* () {
    const overload = busy({ mayLast: true, retryAfterMs: 1 })
    const { times, notices, error } = yield* play(
      ...Array.from({ length: MAX_OUTAGE_RETRIES }, () => overload),
      "Done.",
    )

    expect([error, notices.length]).toEqual([undefined, MAX_OUTAGE_RETRIES])
    expect(times.at(-1)).toBeGreaterThan(8 * 60_000)
    expect(notices.at(-1)).toBe("Busy. Retrying in 60 s (15 of 15).")
  }),
)

it.effect("the wait that the API asks for is kept exactly", () =>
  Effect.gen(function* () {
    expect(yield* play(busy({ retryAfterMs: 90_000 }), "Done.")).toMatchObject({ times: [0, 90_000], error: undefined })
  }),
)

it.effect("a wait past the limit, and a fault that will not pass, are not retried", () =>
  Effect.gen(function* () {
    const tooLong = yield* play(busy({ retryAfterMs: MAX_RETRY_WAIT_MS + 1000 }), "Done.")
    expect(tooLong).toMatchObject({ notices: [], error: { message: "Busy. It asks for a wait of 7201 s." } })
    expect(yield* play(busy({ reason: "fatal" }), "Done.")).toMatchObject({ times: [0], error: { reason: "fatal" } })
  }),
)

it.effect("a command that outlasts its timeout is killed, and the model is told what to do", () =>
  Effect.gen(function* () {
    const session = yield* startSession({ cwd: yield* scratchFolder, mode: "bypassPermissions" })
    const output = yield* Queue.unbounded()
    const events = Stream.tap(session.prompt("Go."), (event) =>
      event._tag === "CallOutput" ? Queue.offer(output, event) : Effect.void,
    )
    const turn = yield* Effect.forkChild(Stream.runCollect(events))
    yield* Queue.take(output)
    yield* TestClock.adjust(BASH_DEFAULT_TIMEOUT_MS)

    expect(tagged(yield* Fiber.join(turn), "CallEnded")).toMatchObject([
      { failed: true, text: expect.stringMatching(/^started\n\[Timed out.*Raise timeout_ms/) },
    ])
  }).pipe(Effect.provide(testLayer([use("bash", { command: "echo started; sleep 600" }), "Done."]))),
)
