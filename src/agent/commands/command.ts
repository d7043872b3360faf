import { Effect } from "effect"
import type { CommandInfo } from "../../domain/catalog/skill-catalog.ts"
import type { UserBlock } from "../../domain/model/message.ts"
import { newId } from "../../domain/random.ts"
import { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import type { ToolEffect } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"

/** A command either answers the user itself, or gives the model something to do. */
export type Action = { readonly say: string } | { readonly tell: ReadonlyArray<UserBlock> }

export interface SlashCommand extends CommandInfo {
  /** Arguments that do not fit this make the text an ordinary prompt. */
  readonly accepts?: RegExp
  /** A failure's message is said to the user. */
  readonly run: (args: string) => ToolEffect<Action>
}

/** Says something to the user that the model never sees. All that a turn's command says is one message. */
export const say = Effect.fnUntraced(function* (
  text: string,
): Effect.fn.Return<void, StoreError, Conversation | Journal> {
  const { events } = yield* Journal
  const latest = events.findLast(({ _tag }) => _tag === "Said" || _tag === "Prompted")
  const messageId = latest?._tag === "Said" ? latest.messageId : yield* newId
  if (text !== "") yield* record({ _tag: "Said", text, messageId })
})
