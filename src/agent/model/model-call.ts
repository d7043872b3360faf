/** One request to the model, retried in the open until it has a whole reply. */
import { Effect, Random, Stream } from "effect"
import { MAX_MODEL_RETRIES, MAX_RETRY_WAIT_MS } from "../../domain/limits.ts"
import type { Usage } from "../../domain/model/message.ts"
import { notice, type SessionEvent } from "../../domain/session/events.ts"
import type { Price } from "../../domain/settings.ts"
import { ModelClient, ModelError, type ModelRequest, type Reply } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Turn } from "../../services/turn.ts"

const FIRST_BACKOFF_MS = 500

const costOf = (usage: Usage, price: Price | undefined): number | undefined =>
  price &&
  (usage.input * price.input +
    usage.output * price.output +
    usage.cacheRead * price.cacheRead +
    usage.cacheWrite * price.cacheWrite) /
    1e6

/** `shown` requests are part of the conversation, and their deltas are recorded as they come. */
const attempt = Effect.fnUntraced(function* (
  request: ModelRequest,
  shown: boolean,
  onAccepted: Effect.Effect<void, StoreError>,
) {
  const [model, turn] = [yield* ModelClient, yield* Turn]
  let reply: Reply | undefined
  yield* Stream.runForEachArray(model.stream(request), (events) => {
    const deltas: Array<SessionEvent> = []
    for (const event of events) {
      if (event._tag === "Done") reply = event.reply
      else if (shown && event.text !== "") deltas.push(event)
    }
    return Effect.andThen(onAccepted, turn.record(deltas))
  })
  return reply ?? (yield* new ModelError({ reason: "transient", message: "The reply ended before it was complete." }))
})

export interface Answer {
  readonly reply: Reply
  /** The event that accounts for it. */
  readonly metered: SessionEvent
}

export type Content = Pick<ModelRequest, "system" | "tools" | "messages">

/** `onAccepted` runs before each part of a reply is recorded. */
export const callModel = Effect.fnUntraced(function* (
  content: Content,
  shown: boolean,
  onAccepted: Effect.Effect<void, StoreError> = Effect.void,
): Effect.fn.Return<Answer, ModelError | StoreError, ModelClient | Turn> {
  const [client, turn] = [yield* ModelClient, yield* Turn]
  for (let retries = 0; ; retries++) {
    const { model, effort } = turn.session.journal.state().options
    const outcome = yield* attempt({ ...content, model, effort }, shown, onAccepted).pipe(
      Effect.catchTag("ModelError", Effect.succeed),
    )
    if (!(outcome instanceof ModelError)) {
      const { usage } = outcome
      const { prices } = turn.settings
      const window = shown ? yield* client.contextWindow(model) : undefined
      const cost = costOf(usage, Object.hasOwn(prices, model) ? prices[model] : undefined)
      return { reply: outcome, metered: { _tag: "Metered", usage, window, cost } }
    }

    if (shown && turn.transcript().draft !== "") yield* turn.record([{ _tag: "Abandoned" }])
    if (outcome.reason !== "transient" || retries === MAX_MODEL_RETRIES) return yield* outcome
    const wait = outcome.retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** retries * (yield* Random.nextBetween(0.8, 1))
    const seconds = Math.ceil(wait / 1000)
    if (wait > MAX_RETRY_WAIT_MS) {
      return yield* new ModelError({
        reason: "fatal",
        message: `${outcome.message} It asks for a wait of ${seconds} s.`,
      })
    }
    yield* turn.record([
      notice("warning", `${outcome.message} Retrying in ${seconds} s (${retries + 1} of ${MAX_MODEL_RETRIES}).`),
    ])
    yield* Effect.sleep(wait)
  }
})
