import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { loadSession, memoryStore, SessionLocks, SessionStore, startSession } from "../../src/index.ts"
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
