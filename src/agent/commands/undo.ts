/** `/undo` and `/redo` move the conversation and the files together, one turn at a time. */
import { Effect } from "effect"
import { shorten } from "../../domain/path.ts"
import { reversed } from "../../domain/session/changes.ts"
import { bullets, code } from "../../domain/session/markdown.ts"
import { count } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { record } from "../../services/turn/conversation.ts"
import { applyChanges } from "../undo/restore.ts"
import type { SlashCommand } from "./command.ts"

const MAX_NAMED = 20

const step = Effect.fnUntraced(function* (to: "back" | "forward") {
  const session = yield* CurrentSession
  const { timeline, plan } = (yield* Journal).state()
  const turn = (to === "back" ? timeline.done : timeline.undone)?.top
  if (turn === undefined) return undefined
  const { changes } = turn
  const { restored, reformatted, left } = yield* applyChanges(to === "back" ? reversed(changes) : changes)
  const entries = (to === "back" ? turn.before : turn.after).plan
  yield* record({ _tag: "Rewound", to }, ...(entries === plan ? [] : [{ _tag: "Planned", entries } as const]))

  const cwd = yield* (yield* Disk).realPath(session.cwd)
  const name = (path: string): string => code(shorten(path, cwd))
  const more = restored.length > MAX_NAMED ? ` and ${restored.length - MAX_NAMED} more` : ""
  const lines = [
    ...(restored.length > 0
      ? [`Restored ${count(restored.length, "file")}: ${restored.slice(0, MAX_NAMED).map(name).join(", ")}${more}.`]
      : []),
    ...reformatted.map((path) => `Restored ${name(path)}, but the editor reformatted it on saving.`),
    ...left.map(({ path, why }) => `Left ${name(path)} alone: ${why}`),
    ...changes.skipped.map(
      (path) =>
        `Left ${name(path)} alone: it was skipped as too large, unreadable, holding your API key, or moved from a place that undo does not cover.`,
    ),
    ...(changes.unknown ? [`No file was restored, since ${changes.unknown}.`] : []),
  ]
  return {
    text: `${to === "back" ? "Undid" : "Redid"} ${code(turn.title)}.\n\n${bullets(lines) || "It changed no files."}`,
    touchedFiles: restored.length + reformatted.length > 0,
  }
}, Effect.uninterruptible)

const travelling = (name: string, description: string, to: "back" | "forward", note: string): SlashCommand => ({
  name,
  description,
  hint: "how many turns",
  accepts: /^[1-9]\d*$/,
  run: Effect.fnUntraced(function* (args) {
    const reports: Array<{ readonly text: string; readonly touchedFiles: boolean }> = []
    while (reports.length < Number(args || 1)) {
      const report = yield* step(to)
      if (report === undefined) break
      reports.push(report)
    }
    const notes = note && reports.some(({ touchedFiles }) => touchedFiles) ? [note] : []
    return { say: [...reports.map(({ text }) => text), ...notes].join("\n\n") || `There is nothing to ${name}.` }
  }),
})

export const undo: SlashCommand = travelling(
  "undo",
  "Take back the last turn: its words and its changes to files",
  "back",
  "Edits of your own during a turn count as its changes. `/redo` brings it all back.",
)

export const redo: SlashCommand = travelling("redo", "Bring back what /undo took", "forward", "")
