/** `/compact`: a compaction now, before the window is full. */
import { Effect } from "effect"
import { Conversation } from "../../services/turn/conversation.ts"
import { makeContextUpdates } from "../context/context-updates.ts"
import { compact } from "../model/compaction.ts"
import type { SlashCommand } from "./command.ts"

export const compactNow: SlashCommand = {
  name: "compact",
  description: "Replace the model's history with a summary",
  hint: "what the summary should keep",
  run: Effect.fnUntraced(function* (focus) {
    if ((yield* Conversation).transcript().history === undefined) return { say: "There is nothing to compact yet." }
    yield* compact({ focus }, (yield* makeContextUpdates).tellChanges)
    return { say: "Compacted. The model goes on from a summary; you still see everything." }
  }),
}
