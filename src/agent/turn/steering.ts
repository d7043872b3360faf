/** Messages that the user sends into a running turn. They are shown at once, and reach the model at its next step. */
import { Context, Effect, Latch, Layer, Semaphore } from "effect"
import type { Prompt } from "../../domain/prompt.ts"
import { newId } from "../../domain/random.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"

export class Inbox extends Context.Service<
  Inbox,
  {
    /** False when no turn would read the message. One whose id the session has taken before is not added again. */
    readonly post: (prompt: Prompt, from: FrontEnd, messageId?: string) => Effect.Effect<boolean, StoreError>
    /** Starts taking messages, and gives those that a turn left unread when it was cancelled or lost its process. */
    readonly open: Effect.Effect<Prompt>
    /** Waits until it takes messages. */
    readonly opened: Effect.Effect<void>
    readonly take: Effect.Effect<Prompt>
    /** As `take`, but closes in the same step if there is nothing, so that no message can slip in unread. */
    readonly takeOrClose: Effect.Effect<Prompt>
    readonly close: Effect.Effect<void>
  }
>()("tandem/Inbox") {}

/** Whether the log has the message with this id, as a prompt or as steering. */
export const wasTaken = (events: ReadonlyArray<SessionEvent>, messageId: string | undefined): boolean =>
  messageId !== undefined &&
  events.some((event) => event.messageId === messageId && (event._tag === "Prompted" || event._tag === "Steered"))

/** After one of these, each earlier message has been read, withheld, or dropped with the history. */
const settlesMessages = (event: SessionEvent): boolean =>
  (event._tag === "Told" && event.request) ||
  event._tag === "Withheld" ||
  event._tag === "Rewound" ||
  event._tag === "Cleared"

const leftUnread = (events: ReadonlyArray<SessionEvent>): Prompt =>
  events
    .slice(events.findLastIndex(settlesMessages) + 1)
    .flatMap((event) => (event._tag === "Steered" ? event.prompt : []))

const make = Effect.gen(function* () {
  const journal = yield* Journal
  const accepting = yield* Latch.make()
  // A message is stored before it can be taken, and nothing closes the inbox in between.
  const exclusively = (yield* Semaphore.make(1)).withPermits(1)
  const unread: Array<Prompt> = []
  const take = (): Prompt => unread.splice(0).flat()

  return Inbox.of({
    post: Effect.fnUntraced(
      function* (prompt, from, messageId) {
        if (wasTaken(journal.events, messageId)) return true
        if (!accepting.isOpen()) return false
        yield* journal.append([{ _tag: "Steered", prompt, from: from.id, messageId: messageId ?? (yield* newId) }])
        unread.push(prompt)
        return true
      },
      Effect.uninterruptible,
      exclusively,
    ),
    open: Effect.sync(() => {
      unread.length = 0
      const left = leftUnread(journal.events)
      accepting.openUnsafe()
      return left
    }),
    opened: accepting.await,
    take: exclusively(Effect.sync(take)),
    takeOrClose: exclusively(
      Effect.sync(() => {
        if (unread.every((prompt) => prompt.length === 0)) accepting.closeUnsafe()
        return take()
      }),
    ),
    close: exclusively(Effect.asVoid(accepting.close)),
  })
})

export const steeringInbox: Layer.Layer<Inbox, never, Journal> = Layer.effect(Inbox, make)
