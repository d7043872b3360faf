/** `/btw`: a question that is answered from the conversation so far, and leaves no trace in it. */
import { Effect } from "effect"
import { reminder, textBlock, type UserBlock } from "../../domain/model/message.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import { makeContextUpdates } from "../context/context-updates.ts"
import { promptHooks } from "../hooks/turn-hooks.ts"
import { nextReply } from "../model/next-reply.ts"
import { sideConversation } from "../turn/side-conversation.ts"
import type { SlashCommand } from "./command.ts"

/** The tools stay on offer all the same, so that the request starts as the last did, and the cache holds. */
const ASIDE = reminder("This is a side question. Answer it briefly from what you know, and call no tool.")

/** What the session's log takes from the side conversation: the answer, for the user alone, and its cost. */
const forLog = (event: SessionEvent): ReadonlyArray<SessionEvent> => {
  if (event._tag === "Text") return [{ _tag: "Said", text: event.text, messageId: event.messageId }]
  if (event._tag === "Metered") return [{ ...event, window: undefined }]
  return event._tag === "Thought" || event._tag === "Noticed" ? [event] : []
}

const aside = Conversation.use(({ transcript }) => sideConversation(transcript(), forLog))

const askAside = Effect.fnUntraced(function* (blocks: ReadonlyArray<UserBlock>) {
  const { tellChanges } = yield* makeContextUpdates
  yield* tellChanges
  yield* record({ _tag: "Told", blocks: [ASIDE, ...blocks], request: true })
  return yield* nextReply(Effect.void, undefined)
})

export const btw: SlashCommand = {
  name: "btw",
  description: "Ask a side question that stays out of the model's history",
  hint: "question",
  run: Effect.fnUntraced(function* (question) {
    if (question === "") return { say: "Put a question after `/btw`." }
    const blocks = yield* promptHooks([{ type: "text", text: question }], [textBlock(question)])
    const step = blocks && (yield* Effect.provideServiceEffect(askAside(blocks), Conversation, aside))
    return { say: step?.calls.length ? "\n\nThe model needs its tools for that. Ask it without `/btw`." : "" }
  }),
}
