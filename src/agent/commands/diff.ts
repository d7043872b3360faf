/** `/diff`: what the session has changed, from undo's data. The model has no part in it. */
import { Effect } from "effect"
import { MAX_SHOWN_PATCH_CHARS } from "../../domain/limits.ts"
import { bullets, code, fenced } from "../../domain/markdown/format.ts"
import { count, listed } from "../../domain/text.ts"
import { Journal } from "../../services/session/journal.ts"
import { patchesOf } from "../undo/patch.ts"
import { diffsOf, gapsIn, turnsIn } from "../undo/session-diff.ts"
import type { SlashCommand } from "./command.ts"

const MAX_NAMES_CHARS = 5000

export const diff: SlashCommand = {
  name: "diff",
  description: "Show all that this session changed, or with `last` its last turn",
  hint: "last",
  accepts: /^(last( turn)?|turn|all|session|[1-9]\d*)$/,
  run: Effect.fnUntraced(function* (args) {
    const most = /last|turn/.test(args) ? 1 : Number(args) || Infinity
    const turns = turnsIn((yield* Journal).state().timeline.done, most)
    const who = most === Infinity ? "This session" : `The last ${most === 1 ? "turn" : `${most} turns`}`
    const files = yield* diffsOf(turns)
    const { patches, left } = yield* patchesOf(files, MAX_SHOWN_PATCH_CHARS)
    const total = new Set(files.map(({ path }) => path)).size
    const parts = [
      total === 0 ? `${who} changed no files.` : `${who} changed ${count(total, "file")}:`,
      bullets(patches.map(({ name, summary }) => `${code(name)}: ${summary}`)),
      ...patches.map(({ text }) => text && fenced(text, "diff")),
      left.length > 0 && `Too much to show: ${listed(left.map(code), MAX_NAMES_CHARS)}.`,
      ...gapsIn(turns),
    ]
    return { say: parts.filter(Boolean).join("\n\n") }
  }),
}
