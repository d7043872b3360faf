/** The size of the model's window, and of what is in it. */
import { Effect } from "effect"
import { ModelClient } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import type { Journal } from "../../services/session/journal.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import { currentModel } from "./current-model.ts"

export const contextWindow: Effect.Effect<number, never, Conversation | Journal | ModelClient> = Effect.gen(
  function* () {
    return yield* (yield* ModelClient).contextWindow((yield* currentModel).model)
  },
)

/** Front ends otherwise learn of the size only with the next reply. */
export const reportSize: Effect.Effect<void, StoreError, Conversation | Journal | ModelClient> = Effect.gen(
  function* () {
    const { tokens } = (yield* Conversation).transcript()
    yield* record({ _tag: "Resized", used: Math.round(tokens), window: Math.round(yield* contextWindow) })
  },
)
