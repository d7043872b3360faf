/** Gives the calls of one reply their ids, and shows a card for each that the model is slow to write. */
import { Effect, type Scope } from "effect"
import { SLOW_CALL_MS } from "../../domain/limits.ts"
import type { ToolUse } from "../../domain/model/message.ts"
import { randomHex } from "../../domain/random.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import { type Conversation, record } from "../../services/turn/conversation.ts"

type Named = Pick<ToolUse, "id" | "name">

export interface ArrivingCalls {
  /** Shows the call's card unless the scope closes first. */
  readonly begin: (call: Named) => Effect.Effect<void, never, Conversation | Journal | Scope.Scope>
  /** The id for a call of the whole reply: that of its card, if it has one. */
  readonly idFor: (call: Named) => Effect.Effect<string, never, Journal>
  /** Ends the cards whose calls never came whole. */
  readonly endRest: Effect.Effect<void, StoreError, Conversation>
}

/** Some servers number each reply's calls afresh, and ids must be unique in a conversation. */
const uniqueId = Effect.fnUntraced(function* ({ id }: Named) {
  const isUsable = /^[\w-]{1,64}$/.test(id) && (yield* (yield* Journal).reserveCallId(id))
  return isUsable ? id : `call_${yield* randomHex(24)}`
})

export const makeArrivingCalls = (): ArrivingCalls => {
  const cards: Array<Named> = []

  const show = Effect.fnUntraced(function* (call: Named) {
    const id = yield* uniqueId(call)
    cards.push({ id, name: call.name })
    yield* record({ _tag: "CallArriving", id, name: oneLine(call.name, 100) })
  }, Effect.uninterruptible)

  return {
    begin: (call) => Effect.asVoid(Effect.forkScoped(Effect.ignore(Effect.delay(show(call), SLOW_CALL_MS)))),
    idFor: (call) =>
      Effect.suspend(() => {
        const index = cards.findIndex(({ name }) => name === call.name)
        const [card] = index < 0 ? [] : cards.splice(index, 1)
        return card ? Effect.succeed(card.id) : uniqueId(call)
      }),
    endRest: Effect.suspend(() =>
      record(
        ...cards.splice(0).map(({ id }): SessionEvent => ({
          _tag: "CallEnded",
          id,
          failed: true,
          text: "Not run: the reply broke off.",
        })),
      ),
    ),
  }
}
