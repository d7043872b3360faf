/** One request to the model, retried in the open until it has a whole reply. Every attempt's tokens are counted. */
import { Duration, Effect, Schedule, Stream } from "effect"
import { MAX_MODEL_RETRIES, MAX_RETRY_WAIT_MS } from "../../domain/limits.ts"
import { Usage } from "../../domain/model/message.ts"
import { newId } from "../../domain/random.ts"
import { type EventOf, notice, type SessionEvent } from "../../domain/session/events.ts"
import type { Price } from "../../domain/settings.ts"
import { ModelClient, ModelError, type ModelEvent, type ModelRequest, type Reply } from "../../services/model-client.ts"
import { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { inRequestSpan } from "../spans.ts"

const FIRST_BACKOFF_MS = 500

const costOf = (usage: Usage, price: Price | undefined): number | undefined =>
  price &&
  (usage.input * price.input +
    usage.output * price.output +
    usage.cacheRead * price.cacheRead +
    usage.cacheWrite * price.cacheWrite) /
    1e6

export type Content = Pick<ModelRequest, "system" | "tools" | "messages">

export interface CallOptions {
  /** The request is a step of the conversation, and its deltas are recorded as they come. A summary's is not. */
  readonly shown: boolean
  /** Runs before each part of a reply is recorded. */
  readonly onAccepted?: Effect.Effect<void, StoreError, Conversation>
}

export interface ModelAnswer {
  readonly reply: Reply
  /** Where the reply came from, as its event says it. */
  readonly origin: Pick<EventOf<"Replied">, "messageId" | "provider" | "model">
  /** The event that accounts for it. */
  readonly metered: SessionEvent
}

type CallServices = Conversation | Journal | ModelClient | TurnConfig

const meter = Effect.fnUntraced(function* (
  model: string,
  usage: Usage,
  shown: boolean,
): Effect.fn.Return<SessionEvent, never, CallServices> {
  const { prices } = (yield* TurnConfig).settings
  const window = shown ? yield* (yield* ModelClient).contextWindow(model) : undefined
  return {
    _tag: "Metered",
    usage,
    window,
    cost: costOf(usage, Object.hasOwn(prices, model) ? prices[model] : undefined),
  }
})

const attempt = Effect.fnUntraced(function* (
  content: Content,
  { shown, onAccepted = Effect.void }: CallOptions,
): Effect.fn.Return<ModelAnswer, ModelError | StoreError, CallServices> {
  const client = yield* ModelClient
  const conversation = yield* Conversation
  const { model, effort } = (yield* Journal).state().options
  const provider = client.providerOf?.(model)
  const messageId = yield* newId
  let whole: Reply | undefined
  let usageSoFar: Usage | undefined

  const take = (events: ReadonlyArray<ModelEvent>): Effect.Effect<void, StoreError, Conversation> => {
    const deltas: Array<SessionEvent> = []
    for (const event of events) {
      usageSoFar = (event._tag === "Done" ? event.reply.usage : event.usage) ?? usageSoFar
      if (event._tag === "Done") whole = event.reply
      else if (shown && event.text !== "") deltas.push({ _tag: event._tag, text: event.text, messageId })
    }
    return Effect.andThen(onAccepted, conversation.record(deltas))
  }
  const incomplete = (): ModelError =>
    new ModelError({ reason: "transient", message: "The reply ended before it was complete." })
  const reply = yield* Stream.runForEachArray(client.stream({ ...content, model, effort }), take).pipe(
    Effect.andThen(() => (whole ? Effect.succeed(whole) : Effect.fail(incomplete()))),
    inRequestSpan(model, provider),
    // A request that was cancelled or broke off is paid for all the same.
    Effect.onError(() =>
      usageSoFar ? Effect.ignore(Effect.flatMap(meter(model, usageSoFar, shown), record)) : Effect.void,
    ),
    Effect.tapErrorTag("ModelError", () =>
      shown && conversation.transcript().draft !== "" ? record({ _tag: "Abandoned", messageId }) : Effect.void,
    ),
  )
  return { reply, origin: { messageId, provider, model }, metered: yield* meter(model, reply.usage, shown) }
})

const secondsIn = (millis: number): number => Math.ceil(millis / 1000)

/** Doubling waits, or the wait that the API asked for, each announced to the user. */
const retries = Schedule.exponential(FIRST_BACKOFF_MS).pipe(
  Schedule.jittered,
  Schedule.setInputType<ModelError | StoreError>(),
  Schedule.while(
    ({ input, attempt: count }) =>
      input._tag === "ModelError" && input.reason === "transient" && count <= MAX_MODEL_RETRIES,
  ),
  Schedule.modifyDelay(({ input, duration }) =>
    Effect.succeed((input._tag === "ModelError" ? input.retryAfterMs : undefined) ?? duration),
  ),
  Schedule.tap(({ input, duration, attempt: count }) =>
    record(
      notice(
        "warning",
        `${input.message} Retrying in ${secondsIn(Duration.toMillis(duration))} s (${count} of ${MAX_MODEL_RETRIES}).`,
      ),
    ),
  ),
)

const refuseLongWait = (error: ModelError): ModelError =>
  error.reason === "transient" && error.retryAfterMs !== undefined && error.retryAfterMs > MAX_RETRY_WAIT_MS
    ? new ModelError({
        reason: "fatal",
        message: `${error.message} It asks for a wait of ${secondsIn(error.retryAfterMs)} s.`,
      })
    : error

export const callModel = (
  content: Content,
  options: CallOptions,
): Effect.Effect<ModelAnswer, ModelError | StoreError, CallServices> =>
  attempt(content, options).pipe(
    Effect.catchTag("ModelError", (error) => Effect.fail(refuseLongWait(error))),
    Effect.retry(retries),
  )
