/** The commands that start a conversation afresh, name it, or branch it. */
import { Effect } from "effect"
import { code } from "../../domain/markdown/format.ts"
import { titleFrom } from "../../domain/prompt.ts"
import { Redactor } from "../../services/redactor.ts"
import { Forks } from "../../services/session/forks.ts"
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
