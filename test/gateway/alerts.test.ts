import { expect, it } from "@effect/vitest"
import { Clock, Effect, Queue, Stream } from "effect"
import { TestClock } from "effect/testing"
import { LONG_TURN_MS, PRESENCE_MS, PUSH_WAIT_MS } from "../../src/domain/limits.ts"
import { raiseAlerts } from "../../src/frontends/gateway/push/alerts.ts"
import { makePresence } from "../../src/frontends/gateway/push/presence.ts"

/** One session, prompted by `from`. The client "page" is a page on the device "phone". */
const session = Effect.fnUntraced(function* (from: string) {
  const changes = yield* Queue.make()
  const presence = makePresence()
  const sent = []
  const send = ({ body }, except) => Effect.sync(() => void sent.push([body, ...except].join(" but not to ")))
  yield* presence.note("page", "phone", undefined)
  // The next change is asked for once the last has been dealt with.
  const asked = yield* Queue.make()
  const stream = Stream.fromEffectRepeat(Effect.andThen(Queue.offer(asked, true), Queue.take(changes)))
  yield* Effect.forkScoped(raiseAlerts(stream, { presence, waitMs: PUSH_WAIT_MS, send }))
  yield* Queue.take(asked)
  let turn
  const report = Effect.fnUntraced(function* (activity: string, question?: object) {
    yield* Queue.offer(changes, [{ _tag: "Listed", entry: { id: "s", title: "Title", activity }, turn, question }])
    yield* Queue.take(asked)
    yield* TestClock.adjust(1)
  })
  return {
    sent,
    report,
    look: presence.note("page", "phone", "s"),
    start: Effect.flatMap(Clock.currentTimeMillis, (startedMs) => {
      turn = { id: String(startedMs), from, startedMs }
      return report("running")
    }),
    ask: (title: string) => report("waiting", { id: title, title }),
    end: (stop?: string) =>
      Effect.flatMap(Clock.currentTimeMillis, (atMs) => {
        turn = { ...turn, end: { atMs, stop, error: stop ? undefined : "Broken." } }
        return report("idle")
      }),
  }
})

it.effect("someone at an editor is not called for quick turns, nor for what they react to", () =>
  Effect.gen(function* () {
    const { sent, start, ask, end } = yield* session("editor")
    yield* Effect.all([start, ask("A"), TestClock.adjust(PUSH_WAIT_MS / 2), end("end_turn")])
    yield* TestClock.adjust(LONG_TURN_MS)
    yield* Effect.all([start, TestClock.adjust(LONG_TURN_MS), end("end_turn")])
    yield* Effect.all([start, TestClock.adjust(LONG_TURN_MS), end("cancelled"), TestClock.adjust(LONG_TURN_MS)])
    expect(sent).toEqual([])
  }),
)

it.effect("someone who left an editor is called once for a question, a long turn and a failure", () =>
  Effect.gen(function* () {
    const { sent, report, start, ask, end } = yield* session("editor")
    const wait = TestClock.adjust(LONG_TURN_MS)
    yield* Effect.all([start, ask("A"), wait, ask("A"), wait, end("end_turn"), wait, start, end(), wait])
    yield* Effect.all([report("idle"), wait])
    expect(sent).toEqual(["Needs an answer: A", "Finished.", "Failed: Broken."])
  }),
)

it.effect("someone who prompted from a page and looked away is called at once", () =>
  Effect.gen(function* () {
    const { sent, start, ask, end } = yield* session("page")
    yield* Effect.all([start, ask("A"), ask("B"), end("end_turn")])
    expect(sent).toEqual(["Needs an answer: A", "Needs an answer: B", "Finished."])
  }),
)

it.effect("a page that shows the session is not called, until it falls silent", () =>
  Effect.gen(function* () {
    const { sent, look, start, ask, end } = yield* session("page")
    yield* Effect.all([look, start, ask("A"), TestClock.adjust(PUSH_WAIT_MS), end("end_turn")])
    expect(sent).toEqual(["Needs an answer: A but not to phone"])
    yield* Effect.all([start, TestClock.adjust(PRESENCE_MS), end("end_turn")])
    expect(sent.slice(1)).toEqual(["Finished."])
  }),
)
