/** `/fork`: a new session with this one's finished turns. The user stays in this one. */
import { Effect } from "effect"
import { code } from "../../domain/markdown/format.ts"
import { titleFrom } from "../../domain/prompt.ts"
import { Redactor } from "../../services/redactor.ts"
import { Forks } from "../../services/session/forks.ts"
import { record } from "../../services/turn/conversation.ts"
import type { SlashCommand } from "./command.ts"

export const fork: SlashCommand = {
  name: "fork",
  description: "Start a new session with the same past",
  hint: "title",
  run: Effect.fnUntraced(function* (words) {
    const id = yield* (yield* Forks).make({ title: words ? titleFrom(words, (yield* Redactor).redact) : undefined })
    yield* record({ _tag: "Forked", id })
    return {
      say: `Forked. Both sessions are in your list, and the new one has the id ${code(id)}.`,
    }
  }),
}
