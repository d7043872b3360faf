/** A subagent is the same loop on a transcript of its own, in the call's fiber. Only its calls reach the log. */
import { Effect, Schema } from "effect"
import { runLoop } from "../agent/turn/loop.ts"
import { reminder, textBlock } from "../domain/model/message.ts"
import { type SessionEvent, storable } from "../domain/session/events.ts"
import { emptyTranscript, extendTranscript, messagesOf } from "../domain/session/transcript.ts"
import { oneLine } from "../domain/text.ts"
import { Redactor } from "../services/redactor.ts"
import { defineTool } from "../services/tool-runner.ts"
import { Turn } from "../services/turn.ts"
import { text } from "./parameters.ts"

const ROLE = reminder(
  "You are a subagent, and the task below is from another agent. You cannot talk to the user. Your last message is all that is returned, so put the whole answer in it.",
)

/** What the session's log takes from a subagent's event. Its calls get cards, since a question needs one. */
const forParent = (event: SessionEvent, taskId: string): ReadonlyArray<SessionEvent> => {
  switch (event._tag) {
    case "CallStarted":
      return [{ _tag: "CallOutput", id: taskId, text: `${oneLine(event.title, 120)}\n` }, event]
    case "Metered":
      return [{ ...event, window: undefined }]
    case "CallPreviewed":
    case "CallRunning":
    case "CallHosted":
    case "CallOutput":
    case "CallEnded":
    case "Noticed":
    case "Remembered":
    case "Changed":
    case "Saw":
      return [event]
    default:
      return []
  }
}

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
    const [parent, { redact }] = [yield* Turn, yield* Redactor]
    let transcript = emptyTranscript
    const child = Turn.of({
      ...parent,
      nested: true,
      steer: Effect.void,
      transcript: () => transcript,
      record: (events) =>
        Effect.suspend(() => {
          transcript = events.map((event) => storable(event, redact)).reduce(extendTranscript, transcript)
          return parent.record(events.flatMap((event) => forParent(event, started.id)))
        }),
    })
    const stop = yield* Effect.provideService(runLoop([ROLE, textBlock(prompt)]), Turn, child)
    const last = messagesOf(transcript).at(-1)
    const answer =
      last?.role === "assistant" ? last.content.map((block) => (block.type === "text" ? block.text : "")).join("") : ""
    return stop === "end_turn"
      ? { text: answer || "The subagent gave no answer." }
      : { failed: true, text: `The subagent stopped early (${stop}). ${answer}` }
  }),
})
