/** A subagent's conversation. Its transcript lives in memory, and the session's log gets its words and its calls. */
import { Effect } from "effect"
import type { Agent } from "../../domain/catalog/skill-catalog.ts"
import { withReferences } from "../../domain/session/content.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { storable } from "../../domain/session/log-records.ts"
import { oneLine } from "../../domain/text.ts"
import { extendTranscript } from "../../domain/transcript/projection.ts"
import { emptyTranscript } from "../../domain/transcript/transcript.ts"
import { Redactor } from "../../services/redactor.ts"
import { Conversation } from "../../services/turn/conversation.ts"

/** What the parent's log takes from a subagent's event. Its calls get cards, since a question needs one. */
const forParent = (event: SessionEvent, parentCall: string): ReadonlyArray<SessionEvent> => {
  switch (event._tag) {
    case "Text":
      return [{ ...event, _tag: "SubagentText", parentCall }]
    case "Thought":
      return [{ ...event, _tag: "SubagentThought", parentCall }]
    case "CallStarted":
      return [
        { _tag: "CallOutput", id: parentCall, text: `${oneLine(event.title, 120)}\n` },
        { ...event, parentCall },
      ]
    case "Metered":
      return [{ ...event, window: undefined, parentCall }]
    case "CallArriving":
    case "CallPreviewed":
    case "CallRunning":
    case "CallPlaced":
    case "CallHosted":
    case "CallOutput":
    case "CallEnded":
    case "CompactionStarted":
    case "CompactionEnded":
    case "Noticed":
    case "Remembered":
    case "Changed":
    case "JobStarted":
    case "JobKnown":
    case "Saw":
      return [{ ...event, parentCall }]
    default:
      return []
  }
}

export const subagentConversation = Effect.fnUntraced(function* (
  parentCall: string,
  agent: Agent | undefined,
): Effect.fn.Return<Conversation["Service"], never, Conversation | Redactor> {
  const parent = yield* Conversation
  const { redact } = yield* Redactor
  let transcript = { ...emptyTranscript, withheld: parent.transcript().withheld }
  /** The parent's log stores the large content of a call's result, so a reference to it is enough here. */
  const asKept = (event: SessionEvent): SessionEvent =>
    event._tag === "CallEnded" ? withReferences(storable(event, redact), new Map()) : storable(event, redact)
  return {
    parentCall,
    agent,
    transcript: () => transcript,
    record: (events) =>
      Effect.suspend(() => {
        transcript = events.map(asKept).reduce(extendTranscript, transcript)
        return parent.record(events.flatMap((event) => forParent(event, parentCall)))
      }),
    steering: Effect.succeed([]),
  }
})
