/** The extension methods that help a front end to write a prompt. None of them changes the session. */
import { Effect, Schema } from "effect"
import { withoutContent } from "../../../domain/session/markdown.ts"
import type { StoreError } from "../../../services/session-store.ts"
import type { Session } from "../../../services/sessions.ts"
import { NoParams } from "../params.ts"
import type { PastPrompt } from "../wire.ts"
import { holderMethod, type Method } from "./dispatch.ts"

/** The turns that `/undo` could take back, the latest first. */
const pastPrompts = ({ journal }: Session): Effect.Effect<ReadonlyArray<PastPrompt>, StoreError> => {
  const prompts = new Map(
    journal.events.flatMap((event) => (event._tag === "Prompted" ? [[event.turnId, event.prompt] as const] : [])),
  )
  const own = new Set(
    journal.events.flatMap((event) => (event._tag === "CallStarted" && event.byUser ? [event.turnId] : [])),
  )
  const turns: Array<PastPrompt> = []
  for (let stack = journal.state().timeline.done; stack; stack = stack.rest) {
    const { id, after, changes } = stack.top
    const blocks = id === undefined ? undefined : prompts.get(id)
    turns.push({
      prompt: blocks?.map(withoutContent) ?? [{ type: "text", text: after.transcript.typed }],
      isShell: own.has(id),
      changedFiles: changes.files.length,
    })
  }
  return journal.withContents(turns)
}

export const COMPOSING_METHODS: ReadonlyArray<Method> = [
  holderMethod("_tandem/files", Schema.Struct({ query: Schema.String }), ({ query }, { session, frontEnd }) =>
    Effect.succeed(Effect.map(session.files.complete(query, frontEnd), (paths) => ({ paths }))),
  ),

  holderMethod("_tandem/attach", Schema.Struct({ text: Schema.String }), ({ text }, { session, frontEnd }) =>
    Effect.succeed(session.files.attach(text, frontEnd)),
  ),

  holderMethod("_tandem/turns", NoParams, (_, { session }) =>
    Effect.succeed(Effect.map(pastPrompts(session), (turns) => ({ turns }))),
  ),
]
