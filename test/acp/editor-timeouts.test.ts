import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { EDITOR_FILE_TIMEOUT_MS, QUESTION_TIMEOUT_MS } from "../../src/domain/limits.ts"
import { testLayer } from "../../src/testing.ts"
import { projectFolder, rawClient } from "./in-memory.ts"

/** Runs a turn whose client never answers `method`, and checks that the request is withdrawn after just `limitMs`. */
const turnWithoutAnswer = Effect.fnUntraced(function* (method: string, limitMs: number, clientCapabilities = {}) {
  const cwd = yield* projectFolder
  const asked = yield* Deferred.make()
  const withdrawn = yield* Deferred.make()
  const ignore = () =>
    Effect.andThen(Deferred.succeed(asked, undefined), Effect.never).pipe(
      Effect.onInterrupt(() => Deferred.succeed(withdrawn, undefined)),
    )
  const client = yield* rawClient({ clientCapabilities }, { [method]: ignore })
  const { sessionId } = yield* client.request("session/new", { cwd })
  const turn = yield* Effect.forkChild(client.prompt(sessionId, "Go."))
  yield* Deferred.await(asked)
  yield* TestClock.adjust(limitMs - 1)
  expect(yield* Deferred.isDone(withdrawn)).toBe(false)
  yield* TestClock.adjust(1)
  yield* Deferred.await(withdrawn)
  yield* Fiber.join(turn)
  return { cwd, call: client.updates.findLast(({ update }) => update.toolCallId).update }
})

const calling = (name: string, input) => testLayer([{ calls: [{ name, input }] }, "Done."])

it.effect("a read that the editor does not answer fails its call, and the turn goes on", () =>
  Effect.gen(function* () {
    const { call } = yield* turnWithoutAnswer("fs/read_text_file", EDITOR_FILE_TIMEOUT_MS, {
      fs: { readTextFile: true },
    })
    expect(call.status).toBe("failed")
    expect(JSON.stringify(call.content)).toContain("did not answer fs/read_text_file")
  }).pipe(Effect.provide(calling("read", { path: "f" }))),
)

it.effect("a question that nobody answers is a refusal", () =>
  Effect.gen(function* () {
    const { cwd, call } = yield* turnWithoutAnswer("session/request_permission", QUESTION_TIMEOUT_MS)
    expect([call.status, existsSync(join(cwd, "f"))]).toEqual(["failed", false])
  }).pipe(Effect.provide(calling("write", { path: "f", content: "text" }))),
)
