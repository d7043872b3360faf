/** One request to the model, retried in the open until it has a whole reply. Every attempt's tokens are counted. */
import { Array as Arr, Effect, type Scope, Stream } from "effect"
import { Usage } from "../../domain/model/message.ts"
import { newId } from "../../domain/random.ts"
import { type EventOf, type SessionEvent } from "../../domain/session/events.ts"
import type { Price } from "../../domain/settings/schema.ts"
import { hasPdf, withoutPdfs } from "../../domain/transcript/images.ts"
import { ModelClient, ModelError, type ModelEvent, type ModelRequest, type Reply } from "../../services/model-client.ts"
import { StoreError } from "../../services/session-store.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import type { Journal } from "../../services/session/journal.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import type { TurnConfig } from "../../services/turn/turn-config.ts"
import { inRequestSpan } from "../spans.ts"
import { type ArrivingCalls, makeArrivingCalls } from "./arriving-calls.ts"
import { Budget } from "./budget.ts"
import { currentModel } from "./current-model.ts"
import { priceOf } from "./price.ts"
import { withRetries } from "./retries.ts"

const costOf = (usage: Usage, price: Price | undefined): number | undefined =>
  price &&
  (usage.input * price.input +
    usage.output * price.output +
    usage.cacheRead * price.cacheRead +
    usage.cacheWrite * price.cacheWrite) /
    1e6

export type Content = Pick<ModelRequest, "system" | "tools" | "messages">

/** Gives the content for a provider. It is asked for each attempt, since the user may change the model between them. */
export type ContentFor = (provider: string | undefined) => Effect.Effect<Content, StoreError>

export interface CallOptions {
  /** The request is a step of the conversation, and its deltas are recorded as they come. A summary's is not. */
  readonly shown: boolean
  /** The message that this reply goes on with, after the output limit cut it. */
  readonly continues?: string | undefined
  /** Runs before each part of a reply is recorded. */
  readonly onAccepted?: Effect.Effect<void, StoreError, Conversation>
}

export interface ModelAnswer {
  readonly reply: Reply
  /** Where the reply came from, as its event says it. */
  readonly origin: Pick<EventOf<"Replied">, "messageId" | "provider" | "model">
  /** The event that accounts for it. */
  readonly metered: EventOf<"Metered">
  readonly arriving: ArrivingCalls
}

export type CallServices = Conversation | CurrentSession | Journal | ModelClient | TurnConfig

const meter = Effect.fnUntraced(function* (
  model: string,
  usage: Usage,
  shown: boolean,
): Effect.fn.Return<EventOf<"Metered">, never, CallServices> {
  const client = yield* ModelClient
  const window = shown ? yield* client.contextWindow(model) : undefined
  return { _tag: "Metered", usage, window, cost: costOf(usage, yield* priceOf(model, usage)) }
})

type Delta = Exclude<ModelEvent, { readonly _tag: "Done" }>

/** One event for each run of deltas of a kind. */
const joined = (deltas: ReadonlyArray<Delta>, messageId: string): ReadonlyArray<SessionEvent> =>
  Arr.isReadonlyArrayNonEmpty(deltas)
    ? Arr.groupWith(deltas, (a, b) => a._tag === b._tag).map((run) => ({
        _tag: run[0]._tag,
        text: run.map(({ text }) => text).join(""),
        parts: run.length > 1 ? run.map(({ text }) => text.length) : undefined,
        messageId,
      }))
    : []

const attempt = Effect.fnUntraced(function* (
  contentFor: ContentFor,
  { shown, continues, onAccepted = Effect.void }: CallOptions,
): Effect.fn.Return<ModelAnswer, ModelError | StoreError, CallServices> {
  const client = yield* ModelClient
  const conversation = yield* Conversation
  const { model, effort } = yield* currentModel
  const provider = yield* client.providerOf?.(model) ?? Effect.undefined
  const content = yield* contentFor(provider)
  const isUnfit = content.messages.some(hasPdf) && !(yield* client.takesPdfs?.(model) ?? Effect.succeed(false))
  const messages = isUnfit ? withoutPdfs(content.messages) : content.messages
  const request = { ...content, messages, model, effort, sessionId: (yield* CurrentSession).id }
  const arriving = makeArrivingCalls()
  const messageId = continues ?? (yield* newId)
  let whole: Reply | undefined
  let usageSoFar: Usage | undefined

  const take = (events: ReadonlyArray<ModelEvent>): Effect.Effect<void, StoreError, CallServices | Scope.Scope> => {
    const deltas: Array<Delta> = []
    const calls = events.flatMap((event) => (shown && event._tag !== "Done" && event.calling) || [])
    for (const event of events) {
      usageSoFar = (event._tag === "Done" ? event.reply.usage : event.usage) ?? usageSoFar
      if (event._tag === "Done") whole = event.reply
      else if (shown && event.text !== "") deltas.push(event)
    }
    const begun = whole ? Effect.void : Effect.forEach(calls, arriving.begin, { discard: true })
    return onAccepted.pipe(Effect.andThen(conversation.record(joined(deltas, messageId))), Effect.andThen(begun))
  }
  const incomplete = (): ModelError =>
    new ModelError({ reason: "transient", message: "The reply ended before it was complete." })
  const reply = yield* Stream.runForEachArray(client.stream(request), take).pipe(
    Effect.scoped,
    Effect.andThen(() => (whole ? Effect.succeed(whole) : Effect.fail(incomplete()))),
    inRequestSpan(model, provider),
    // A request that was cancelled or broke off is paid for all the same.
    Effect.onError(() =>
      usageSoFar ? Effect.ignore(Effect.flatMap(meter(model, usageSoFar, shown), record)) : Effect.void,
    ),
    Effect.tapErrorTag("ModelError", () => arriving.endRest),
    Effect.tapErrorTag("ModelError", () =>
      shown && conversation.transcript().draft !== "" ? record({ _tag: "Abandoned", messageId }) : Effect.void,
    ),
  )
  return { reply, arriving, origin: { messageId, provider, model }, metered: yield* meter(model, reply.usage, shown) }
})

export const callModel = (
  contentFor: ContentFor,
  options: CallOptions,
): Effect.Effect<ModelAnswer, ModelError | StoreError, CallServices> =>
  Effect.andThen(
    Budget.use(({ takeStep }) => takeStep),
    withRetries(attempt(contentFor, options)),
  )
