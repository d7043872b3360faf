/**
 * The calls that are running on one connection. A server's question goes to the caller of the latest, since the protocol
 * does not say which call it belongs to. A call fails when the server has been silent for too long, and the time that
 * the user takes to answer does not count.
 */
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js"
import type * as Sdk from "@modelcontextprotocol/sdk/types.js"
import { Clock, Deferred, Effect } from "effect"
import { MCP_CALL_TIMEOUT_MS } from "../../domain/limits.ts"
import type { Elicitation, ElicitationAnswer } from "../../domain/mcp/elicitation.ts"
import { inert, oneLine } from "../../domain/text.ts"
import { type McpCaller, McpError } from "../../services/mcp.ts"

/** The longest that a timer can wait, which leaves the limit to this module. */
const NO_TIMEOUT_MS = 2 ** 31 - 1

interface Running {
  readonly caller: McpCaller
  readonly ended: Deferred.Deferred<void>
  heardAt: number
}

export interface Calls {
  readonly run: <A>(
    caller: McpCaller,
    request: (options: RequestOptions) => Effect.Effect<A, McpError>,
  ) => Effect.Effect<A, McpError>
  /** Declines at once when no call is running, and withdraws the question when the call ends. */
  readonly elicit: (request: Elicitation) => Effect.Effect<ElicitationAnswer>
}

const describeProgress = ({ progress, total, message = "" }: Sdk.Progress): string => {
  const amount = (value: number): number => Math.round(value * 100) / 100
  return oneLine(inert(`[${amount(progress)}${total ? `/${amount(total)}` : ""}] ${message}`), 300)
}

export const makeCalls: Effect.Effect<Calls> = Clock.clockWith((clock) =>
  Effect.sync(() => {
    const running = new Set<Running>()
    let openQuestions = 0
    const now = (): number => clock.currentTimeMillisUnsafe()

    const failWhenSilent = Effect.fnUntraced(function* (call: Running) {
      const left = (): number => (openQuestions > 0 ? now() : call.heardAt) + MCP_CALL_TIMEOUT_MS - now()
      while (left() > 0) yield* Effect.sleep(left())
      return yield* new McpError({
        message: `it gave no answer or progress for ${MCP_CALL_TIMEOUT_MS / 60_000} minutes`,
      })
    })

    return {
      run: (caller, request) =>
        Effect.acquireUseRelease(
          Effect.sync(() => {
            const call: Running = { caller, ended: Deferred.makeUnsafe(), heardAt: now() }
            running.add(call)
            return call
          }),
          (call) => {
            const onprogress = (progress: Sdk.Progress): void => {
              call.heardAt = now()
              caller.progress(describeProgress(progress))
            }
            return Effect.raceFirst(request({ timeout: NO_TIMEOUT_MS, onprogress }), failWhenSilent(call))
          },
          (call) =>
            Effect.andThen(
              Effect.sync(() => running.delete(call)),
              Deferred.succeed(call.ended, undefined),
            ),
        ),
      elicit: (request) =>
        Effect.suspend((): Effect.Effect<ElicitationAnswer> => {
          const candidates = [...running]
          const latest = candidates.at(-1)
          if (!latest) return Effect.succeed({ action: "decline" })
          openQuestions++
          const allEnded = Effect.forEach(candidates, ({ ended }) => Deferred.await(ended))
          return latest.caller.elicit(request).pipe(
            Effect.raceFirst(Effect.as(allEnded, { action: "cancel" } as const)),
            Effect.ensuring(
              Effect.sync(() => {
                openQuestions--
                for (const call of running) call.heardAt = now()
              }),
            ),
          )
        }),
    }
  }),
)
