/**
 * Spans for a turn, a model request and a call, named by OpenTelemetry's conventions for generative AI. They hold
 * names, ids and counts. A failure is told by its type alone, since its message may quote a prompt or a file.
 */
import { Cause, Clock, Effect, Exit, Predicate, References, type Tracer } from "effect"
import { contextUsed } from "../domain/model/message.ts"
import { StopReason } from "../domain/session/events.ts"
import type { Reply } from "../services/model-client.ts"
import type { Outcome } from "../services/tool-runner.ts"

type Attributes = Readonly<Record<string, string | number | ReadonlyArray<string> | undefined>>

const typeOf = (cause: Cause.Cause<unknown>): string | undefined => {
  if (Cause.hasInterruptsOnly(cause)) return undefined
  const error = Cause.squash(cause)
  return Predicate.hasProperty(error, "_tag") && Predicate.isString(error._tag) ? error._tag : "_OTHER"
}

type InSpan<A> = <E, R>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

const endSpan = (span: Tracer.Span, exit: Exit.Exit<unknown, unknown>, attributes: Attributes): Effect.Effect<void> =>
  Effect.map(Clock.currentTimeNanos, (now) => {
    for (const [key, value] of Object.entries(attributes)) if (value !== undefined) span.attribute(key, value)
    const failure = attributes["error.type"]
    span.end(now, failure === undefined ? Exit.asVoid(exit) : Exit.fail(failure))
  })

const inSpan =
  <A>(name: string, kind: Tracer.SpanKind, before: Attributes, after: (result: A) => Attributes): InSpan<A> =>
  (effect) => {
    const ending = (exit: Exit.Exit<A, unknown>): Attributes =>
      Exit.isSuccess(exit) ? after(exit.value) : { "error.type": typeOf(exit.cause) }
    const traced = Effect.acquireUseRelease(
      Effect.makeSpan(name, { kind }),
      (span) => Effect.withParentSpan(effect, span, { captureStackTrace: false }),
      (span, exit) => endSpan(span, exit, { ...before, ...ending(exit) }),
    )
    return Effect.withFiber((fiber) => (fiber.getRef(References.TracerEnabled) ? traced : effect))
  }

export const inTurnSpan = (sessionId: string, turnId: string): InSpan<StopReason> =>
  inSpan(
    "invoke_agent tandem",
    "internal",
    {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": "tandem",
      "gen_ai.conversation.id": sessionId,
      "tandem.turn.id": turnId,
    },
    (stop) => ({ "gen_ai.response.finish_reasons": [stop] }),
  )

export const inRequestSpan = (model: string, provider: string | undefined): InSpan<Reply> =>
  inSpan(
    `chat ${model}`,
    "client",
    { "gen_ai.operation.name": "chat", "gen_ai.provider.name": provider, "gen_ai.request.model": model },
    ({ stop, usage }) => ({
      "gen_ai.response.finish_reasons": [stop],
      "gen_ai.usage.input_tokens": contextUsed(usage),
      "gen_ai.usage.output_tokens": usage.output,
      "gen_ai.usage.cache_read.input_tokens": usage.cacheRead,
      "gen_ai.usage.cache_creation.input_tokens": usage.cacheWrite,
    }),
  )

/** `tool` is undefined where the model named one that does not exist, since that name is the model's own text. */
export const inCallSpan = (tool: string | undefined, callId: string): InSpan<{ readonly outcome: Outcome }> =>
  inSpan(
    tool === undefined ? "execute_tool" : `execute_tool ${tool}`,
    "internal",
    { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.id": callId },
    ({ outcome }) => ({ "error.type": outcome.failed ? "tool_error" : undefined }),
  )
