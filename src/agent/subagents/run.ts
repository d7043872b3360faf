/** A subagent is the same loop on a conversation of its own, in the call's fiber. */
import { Effect } from "effect"
import { type Block, reminder, textBlock, textIn } from "../../domain/model/message.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { clip, listed, oneLine } from "../../domain/text.ts"
import { messagesOf, type Transcript } from "../../domain/transcript/transcript.ts"
import { Journal } from "../../services/session/journal.ts"
import type { Outcome, ToolEffect } from "../../services/tool-runner.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { changedFiles, turnEvents } from "../context/work-so-far.ts"
import { runLoop } from "../turn/loop.ts"
import { subagentConversation } from "./conversation.ts"
import { resolveAgent } from "./named-agents.ts"

const ROLE = reminder(
  "You are a subagent, and the task below is from another agent. You cannot talk to the user. Your last message is all that is returned, so put the whole answer in it.",
)

const MAX_LIST_CHARS = 2000
const MAX_FINDINGS_CHARS = 12_000

/** Its messages, from the log, since a compaction may have taken them from its own history. */
const saidIn = (events: ReadonlyArray<SessionEvent>): ReadonlyArray<string> => {
  const messages = new Map<string | undefined, string>()
  for (const event of events)
    if (event._tag === "SubagentText") messages.set(event.messageId, (messages.get(event.messageId) ?? "") + event.text)
  return [...messages.values()]
}

const sinceLastCall = (transcript: Transcript): ReadonlyArray<Block> => {
  const blocks = messagesOf(transcript).flatMap(({ role, content }) => (role === "assistant" ? content : []))
  return blocks.slice(blocks.findLastIndex(({ type }) => type === "tool_use") + 1)
}

/** So that its parent need not do the work again, nor be surprised by the files. */
const workOf = Effect.fnUntraced(function* (id: string) {
  const journal = yield* Journal
  const events = turnEvents(journal, id)
  const titles = yield* journal.withContents(
    events.flatMap((event) => (event._tag === "CallStarted" ? [event.title] : [])),
  )
  const parts = {
    "It changed": listed(changedFiles(journal, id), MAX_LIST_CHARS),
    "Its calls, the latest first": listed(titles.map((title) => oneLine(title, 120)).toReversed(), MAX_LIST_CHARS),
    "It had said": clip(saidIn(events).join("\n\n").trim(), MAX_FINDINGS_CHARS),
  }
  return Object.entries(parts).flatMap(([heading, body]) => (body ? [`${heading}: ${body}`] : []))
})

/** `name` is that of a named agent, or empty for one like its parent. */
export const runSubagent: (callId: string, name: string, prompt: string) => ToolEffect<Outcome> = Effect.fnUntraced(
  function* (callId, name, prompt) {
    const { agent, config } = yield* resolveAgent(name)
    const conversation = yield* subagentConversation(callId, agent)
    const failure = yield* runLoop([ROLE, textBlock(prompt)]).pipe(
      Effect.provideService(Conversation, conversation),
      Effect.provideService(TurnConfig, config),
      Effect.map((stop) => (stop === "end_turn" ? undefined : `The subagent stopped early (${stop}).`)),
      Effect.catchTag("ModelError", ({ message }) => Effect.succeed(`The subagent failed. ${message}`)),
    )
    const answer = failure ? "" : textIn(yield* (yield* Journal).withContents(sinceLastCall(conversation.transcript())))
    if (answer) return { text: answer }
    const shown = failure ?? "The subagent gave no answer."
    return { failed: failure !== undefined, text: [shown, ...(yield* workOf(callId))].join("\n\n"), shown }
  },
)
