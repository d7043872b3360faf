/** A subagent is the same loop on a conversation of its own, in the call's fiber. */
import { Effect, Schema } from "effect"
import { runLoop } from "../agent/turn/loop.ts"
import { subagentConversation } from "../agent/turn/subagent.ts"
import { reminder, textBlock } from "../domain/model/message.ts"
import { messagesOf } from "../domain/session/transcript.ts"
import { defineTool } from "../services/tool-runner.ts"
import { Conversation } from "../services/turn/conversation.ts"
import { text } from "./parameters.ts"

const ROLE = reminder(
  "You are a subagent, and the task below is from another agent. You cannot talk to the user. Your last message is all that is returned, so put the whole answer in it.",
)

export const task = defineTool({
  name: "task",
  description:
    "Gives a self-contained job to a subagent with the same tools and a fresh context, and returns only its answer. Good for broad searches. Several in one reply run at once, so keep them off each other's files.",
  kind: "other",
  readOnly: true,
  topLevel: true,
  input: Schema.Struct({
    description: text("A few words for the user"),
    prompt: text("The whole brief: it sees nothing else"),
  }),
  title: ({ description }) => description,
  run: Effect.fnUntraced(function* ({ prompt }, { started }) {
    const conversation = yield* subagentConversation(started.id)
    const stop = yield* Effect.provideService(runLoop([ROLE, textBlock(prompt)]), Conversation, conversation)
    const last = messagesOf(conversation.transcript()).at(-1)
    const answer =
      last?.role === "assistant" ? last.content.map((block) => (block.type === "text" ? block.text : "")).join("") : ""
    return stop === "end_turn"
      ? { text: answer || "The subagent gave no answer." }
      : { failed: true, text: `The subagent stopped early (${stop}). ${answer}` }
  }),
})
