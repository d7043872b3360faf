import { expect, it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { TestClock } from "effect/testing"
import { listSessions, loadSession, memoryStore, SessionLocks, SessionStore, startSession } from "../../src/index.ts"
import { Sessions } from "../../src/services/sessions.ts"
import { testLayer } from "../../src/testing.ts"

/** Each claim arrives just after another holder has closed the session. */
const lateLocks = Layer.effect(
  SessionLocks,
  Effect.gen(function* () {
    const locks = yield* SessionLocks
    const store = yield* SessionStore
    return { claim: (id) => Effect.andThen(store.setArchived(id, true), locks.claim(id)) }
  }),
)

it.effect("a session that is closed while a claim is on its way opens only with a replay", () =>
  Effect.gen(function* () {
    const sessions = yield* Sessions
    const store = yield* SessionStore
    const { id } = yield* Effect.scoped(startSession({ cwd: "/" }))

    yield* store.setArchived(id, false)
    const resuming = sessions.open(id, { cwd: "/", directories: [], servers: [], warnings: [] }, false)
    expect(yield* Effect.flip(Effect.scoped(resuming))).toMatchObject({ reason: "unknown_session" })

    yield* loadSession(id, { cwd: "/" })
    expect(yield* store.isArchived(id)).toBe(false)
  }).pipe(Effect.provide(testLayer([], { store: Layer.provideMerge(lateLocks, memoryStore) }))),
)

it.effect("a session is located though a newer one's id starts with its own", () =>
  Effect.gen(function* () {
    for (let made = 0; made < 10; made++) {
      yield* TestClock.adjust("1 second")
      yield* Effect.scoped(Effect.flatMap(startSession({ cwd: "/" }), ({ prompt }) => Stream.runDrain(prompt("Hi"))))
    }
    expect(yield* (yield* Sessions).locate("session-1")).toEqual({ cwd: "/", exists: true })
  }).pipe(Effect.provide(testLayer(Array(10).fill("Hello")))),
)

it.effect("a list ends at a page on which every session is damaged", () =>
  Effect.gen(function* () {
    const pages = [{ entries: [], unreadable: ["one"], more: true }]
    const list = () => Effect.sync(() => pages.pop())
    const sessions = { ...(yield* Sessions), list }
    expect(yield* Effect.provideService(Stream.runCollect(listSessions()), Sessions, sessions)).toEqual([])
  }).pipe(Effect.provide(testLayer([]))),
)
