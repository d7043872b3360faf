import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { HTTP_IDLE_MS, MAX_HTTP_CONNECTIONS } from "../../src/domain/limits.ts"
import { makePostAcp } from "../../src/frontends/gateway/post/post-acp.ts"
import { testLayer } from "../../src/testing.ts"
import { request } from "../support/wire.ts"
import { projectFolder, texts } from "./in-memory.ts"

const gateway = Effect.map(makePostAcp, (postAcp) => {
  const post = (id: string | undefined, method: string, params?: object) =>
    postAcp(JSON.stringify(request(1, method, params)), id)
  const response = (...args) => Effect.map(post(...args), ({ body }) => JSON.parse(body).messages.at(-1))
  return {
    response,
    connect: Effect.map(post(undefined, "initialize", { protocolVersion: 1 }), ({ connectionId }) => connectionId),
    isOpen: (id: string) => Effect.map(post(id, "_tandem/ping"), Boolean),
  }
})

it.effect("a connection is closed when it has been idle for long, and each use starts that time again", () =>
  Effect.gen(function* () {
    const { connect, isOpen, response } = yield* gateway
    const [used, unused] = yield* Effect.all([connect, connect])
    yield* TestClock.adjust(HTTP_IDLE_MS - 1)
    expect(yield* isOpen(used)).toBe(true)
    yield* TestClock.adjust(HTTP_IDLE_MS - 1)
    expect([yield* isOpen(used), yield* isOpen(unused)]).toEqual([true, false])
    expect(yield* response(undefined, "session/list")).toMatchObject({ error: { code: -32001 } })
  }).pipe(Effect.provide(testLayer([]))),
)

it.effect("at the limit the idle connection that was used longest ago is closed, and never a busy one", () =>
  Effect.gen(function* () {
    const asked = yield* Deferred.make()
    const reply = yield* Deferred.make()
    const slow = () => Effect.andThen(Deferred.succeed(asked, undefined), Deferred.await(reply))
    yield* Effect.gen(function* () {
      const { connect, isOpen, response } = yield* gateway
      const busy = yield* connect
      const { sessionId } = (yield* response(busy, "session/new", { cwd: yield* projectFolder })).result
      const turn = yield* Effect.forkChild(response(busy, "session/prompt", { sessionId, prompt: texts("Go.") }))
      yield* Deferred.await(asked)
      yield* TestClock.adjust("1 minute")

      // With `busy` and the shared one, these reach the limit.
      const [usedAgain, oldest, next] = yield* Effect.replicateEffect(connect, MAX_HTTP_CONNECTIONS - 2)
      yield* isOpen(usedAgain)
      yield* connect
      expect(yield* Effect.forEach([busy, usedAgain, oldest, next], isOpen)).toEqual([true, true, false, true])
      yield* Deferred.succeed(reply, "Done.")
      expect(yield* Fiber.join(turn)).toMatchObject({ result: { stopReason: "end_turn" } })
    }).pipe(Effect.scoped, Effect.provide(testLayer([slow])))
  }),
)
