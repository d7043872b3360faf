/** Messages that the user sends into a running turn. They are shown at once, and reach the model at its next step. */
import { Effect } from "effect"
import type { Prompt } from "../../domain/prompt.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import type { StoreError } from "../../services/session-store.ts"
import type { Journal } from "../../services/turn.ts"

export interface Inbox {
  /** False when no turn would read the message. */
  readonly post: (prompt: Prompt, from: FrontEnd) => Effect.Effect<boolean, StoreError>
  /** Starts taking messages, and gives those that a turn left unread when it was cancelled or lost its process. */
  readonly open: Effect.Effect<Prompt>
  readonly take: Effect.Effect<Prompt>
  /** As `take`, but closes in the same step if there is nothing, so that no message can slip in unread. */
  readonly takeOrClose: Effect.Effect<Prompt>
  readonly close: Effect.Effect<void>
}

/** The messages since the model was last told anything of the user's, unless their turn has been taken back. */
const leftUnread = (events: ReadonlyArray<SessionEvent>): Prompt =>
  events
    .slice(events.findLastIndex((event) => event._tag === "Rewound" || (event._tag === "Told" && event.request)) + 1)
    .flatMap((event) => (event._tag === "Steered" ? event.prompt : []))

export const makeInbox = (journal: Journal): Inbox => {
  const unread: Array<Prompt> = []
  let isOpen = false
  const take = (): Prompt => unread.splice(0).flat()
  return {
    post: (prompt, from) =>
      Effect.suspend(() => {
        if (!isOpen) return Effect.succeed(false)
        unread.push(prompt)
        return Effect.as(journal.record([{ _tag: "Steered", prompt, from: from.id }]), true)
      }),
    open: Effect.sync(() => {
      isOpen = true
      unread.length = 0
      return leftUnread(journal.events)
    }),
    take: Effect.sync(take),
    takeOrClose: Effect.sync(() => {
      const messages = take()
      isOpen = messages.length > 0
      return messages
    }),
    close: Effect.sync(() => void (isOpen = false)),
  }
}
