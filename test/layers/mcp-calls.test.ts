import { expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { MCP_CALL_TIMEOUT_MS } from "../../src/domain/limits.ts"
import { makeCalls } from "../../src/layers/mcp/calls.ts"

const FORM = { mode: "form", message: "?", schema: { type: "object", properties: {} } } as const

it.effect("progress and the user's time to answer put a call's time limit off", () =>
  Effect.gen(function* () {
    const calls = yield* makeCalls
    const lines = []
    const caller = {
      progress: (line) => void lines.push(line),
      elicit: () => Effect.delay(Effect.succeed({ action: "accept" } as const), 2.5 * MCP_CALL_TIMEOUT_MS),
    }
    let answer
    const call = yield* Effect.forkChild(
      calls.run(caller, ({ onprogress }) =>
        Effect.gen(function* () {
          yield* Effect.sleep(MCP_CALL_TIMEOUT_MS - 1)
          onprogress({ progress: 1, total: 4, message: "\x1b[31mindexing" })
          yield* Effect.sleep(MCP_CALL_TIMEOUT_MS - 1)
          answer = yield* calls.elicit(FORM)
          return yield* Effect.never
        }),
      ),
    )
    yield* TestClock.adjust(5 * MCP_CALL_TIMEOUT_MS)
    expect([lines, answer, call.pollUnsafe()]).toEqual([["[1/4] indexing"], { action: "accept" }, undefined])
    yield* TestClock.adjust(MCP_CALL_TIMEOUT_MS)
    expect((yield* Effect.flip(Fiber.join(call))).message).toContain("no answer or progress")
    expect(yield* calls.elicit(FORM)).toEqual({ action: "decline" })
  }),
)
