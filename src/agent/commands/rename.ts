/** `/rename`: a title in place of the one that the first prompt gave. */
import { Effect } from "effect"
import { code } from "../../domain/markdown/format.ts"
import { titleFrom } from "../../domain/prompt.ts"
import { Redactor } from "../../services/redactor.ts"
import { record } from "../../services/turn/conversation.ts"
import type { SlashCommand } from "./command.ts"

export const rename: SlashCommand = {
  name: "rename",
  description: "Give this session a title",
  hint: "title",
  run: Effect.fnUntraced(function* (words) {
    if (words === "") return { say: "Put the new title after `/rename`." }
    const title = titleFrom(words, (yield* Redactor).redact)
    yield* record({ _tag: "Titled", title })
    return { say: `Renamed to ${code(title)}.` }
  }),
}
