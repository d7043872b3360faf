import { Context, type Effect } from "effect"
import type { Agent } from "../../domain/catalog/skill-catalog.ts"
import { reminder } from "../../domain/model/message.ts"
import type { Prompt } from "../../domain/prompt.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import type { Transcript } from "../../domain/transcript/transcript.ts"
import { StoreError } from "../session-store.ts"

/** One exchange with a model: the session's own, or a subagent's, which replaces this service. */
export class Conversation extends Context.Service<
  Conversation,
  {
    /** For a subagent's, the id of the call that runs it. */
    readonly parentCall: string | undefined
    /** The named agent that it runs as. Its `model`, if it has one, is an id that may be used. */
    readonly agent?: Agent | undefined
    readonly transcript: () => Transcript
    readonly record: (events: ReadonlyArray<SessionEvent>) => Effect.Effect<void, StoreError>
    /** Takes what the user has sent since the model's last step. */
    readonly steering: Effect.Effect<Prompt>
  }
>()("tandem/Conversation") {}

/** The one way in which a turn records what happens: all of the events, or none. */
export const record = (...events: ReadonlyArray<SessionEvent>): Effect.Effect<void, StoreError, Conversation> =>
  Conversation.use((conversation) => conversation.record(events))

/** Tells the model something in Tandem's own name. */
export const remind = (text: string): Effect.Effect<void, StoreError, Conversation> =>
  record({ _tag: "Told", blocks: [reminder(text)], request: false })
