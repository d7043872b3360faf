/** `/clear`: the model starts afresh, and the log keeps everything. */
import { Effect } from "effect"
import { Journal } from "../../services/session/journal.ts"
import { record } from "../../services/turn/conversation.ts"
import { sessionStartHooks } from "../hooks/turn-hooks.ts"
import { reportSize } from "../model/context-size.ts"
import type { SlashCommand } from "./command.ts"

export const clear: SlashCommand = {
  name: "clear",
  description: "Empty the model's history, and leave the files as they are",
  run: Effect.fnUntraced(function* () {
    const hadPlan = (yield* Journal).state().plan.length > 0
    yield* record({ _tag: "Cleared" }, ...(hadPlan ? [{ _tag: "Planned", entries: [] } as const] : []))
    yield* sessionStartHooks("clear")
    yield* reportSize
    return { say: "Cleared. The model starts afresh; you still see everything, and `/undo` brings it back." }
  }),
}
