/** A conversation beside the session's own, as a subagent's or that of `/btw`. Its transcript lives only in memory. */
import { Effect } from "effect"
import { withReferences } from "../../domain/session/content.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { storable } from "../../domain/session/log-records.ts"
import { extendTranscript } from "../../domain/transcript/projection.ts"
import type { Transcript } from "../../domain/transcript/transcript.ts"
import { Redactor } from "../../services/redactor.ts"
import { Conversation } from "../../services/turn/conversation.ts"

/** `forParent` gives what the current conversation records for each event. If calls are run, it must pass on their ends. */
export const sideConversation = Effect.fnUntraced(function* (
  start: Transcript,
  forParent: (event: SessionEvent) => ReadonlyArray<SessionEvent>,
): Effect.fn.Return<Conversation["Service"], never, Conversation | Redactor> {
  const parent = yield* Conversation
  const { redact } = yield* Redactor
  let transcript = start
  /** The parent's log stores the large content of a call's result, so a reference to it is enough here. */
  const asKept = (event: SessionEvent): SessionEvent =>
    event._tag === "CallEnded" ? withReferences(storable(event, redact), new Map()) : storable(event, redact)
  return {
    ...parent,
    transcript: () => transcript,
    record: (events) =>
      Effect.suspend(() => {
        transcript = events.map(asKept).reduce(extendTranscript, transcript)
        return parent.record(events.flatMap(forParent))
      }),
    steering: Effect.succeed([]),
  }
})
