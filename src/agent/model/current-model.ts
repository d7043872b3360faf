/** The model that a conversation talks to: a subagent's own if it has one, and else whichever the session has now. */
import { Effect } from "effect"
import type { Options } from "../../domain/session/options.ts"
import { Journal } from "../../services/session/journal.ts"
import { Conversation } from "../../services/turn/conversation.ts"

export const currentModel: Effect.Effect<Pick<Options, "model" | "effort">, never, Conversation | Journal> = Effect.gen(
  function* () {
    const { agent } = yield* Conversation
    const { model, effort } = (yield* Journal).state().options
    return { model: agent?.model ?? model, effort: agent?.effort ?? effort }
  },
)
