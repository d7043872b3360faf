import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Schedule, Stream } from "effect"
import { TestClock } from "effect/testing"
import { MAX_LINE_BYTES, MIN_BODY_PROGRESS_BYTES, REQUEST_HEAD_TIMEOUT_MS } from "../../src/domain/limits.ts"
import { makeBodyReader } from "../../src/frontends/gateway/post/request-body.ts"

const requestOf = (stream) => ({ headers: {}, stream })
const everySecond = (bytes: number, times: number) =>
  requestOf(
    Stream.fromSchedule(Schedule.spaced(1000)).pipe(
      Stream.take(times),
      Stream.map(() => Buffer.alloc(bytes, "a")),
    ),
  )

it.effect("a body is whole however it is cut, even inside a character", () =>
  Effect.gen(function* () {
    const bytes = [...Buffer.from("naïve 🙂")].map((byte) => Uint8Array.of(byte))
    expect(yield* makeBodyReader()(requestOf(Stream.fromArray(bytes)))).toBe("naïve 🙂")
  }),
)

it.effect("a body that drips is given up, and a slow one that keeps coming is not", () =>
  Effect.gen(function* () {
    const read = makeBodyReader()
    const dripping = yield* Effect.forkChild(Effect.flip(read(everySecond(1, 1000))))
    const slow = yield* Effect.forkChild(read(everySecond(MIN_BODY_PROGRESS_BYTES / 4, 40)))
    yield* TestClock.adjust(5 * REQUEST_HEAD_TIMEOUT_MS)

    expect(yield* Fiber.join(dripping)).toMatchObject({ reason: "too_slow" })
    expect(yield* Fiber.join(slow)).toHaveLength(10 * MIN_BODY_PROGRESS_BYTES)
  }),
)

it.effect("large bodies share a budget that small ones do not need, and that comes back", () =>
  Effect.gen(function* () {
    const read = makeBodyReader()
    const large = Stream.succeed(Buffer.alloc(MAX_LINE_BYTES, "a"))
    const stuck = yield* Effect.forEach([1, 2, 3], () =>
      Effect.forkChild(read(requestOf(Stream.concat(large, Stream.never)))),
    )
    yield* TestClock.adjust(1)

    expect(yield* Effect.flip(read(requestOf(large)))).toMatchObject({ reason: "no_room" })
    expect(yield* read(requestOf(Stream.succeed(Buffer.from("{}"))))).toBe("{}")
    yield* Fiber.interruptAll(stuck)
    expect((yield* read(requestOf(large))).length).toBe(MAX_LINE_BYTES)
  }),
)
