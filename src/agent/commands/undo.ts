/** `/undo` and `/redo` move the conversation and the files together, one turn at a time. */
import { Effect } from "effect"
import { notice } from "../../domain/session/events.ts"
import { planFor } from "../../domain/undo/plan.ts"
import { Disk } from "../../services/disk.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Jobs } from "../../services/session/jobs.ts"
import { Journal } from "../../services/session/journal.ts"
import { Restorer } from "../../services/session/restorer.ts"
import { record } from "../../services/turn/conversation.ts"
import { reportSize } from "../model/context-size.ts"
import { describeAside, describeUndo } from "../undo/report.ts"
import { restoreFiles } from "../undo/restore.ts"
import { say, type SlashCommand } from "./command.ts"

/** Undefined when there is no turn in that direction. The conversation moves only once the files have. */
const step = Effect.fnUntraced(function* (name: string, direction: "back" | "forward") {
  const journal = yield* Journal
  const cwd = yield* (yield* Disk).realPath((yield* CurrentSession).cwd)
  const { timeline, plan: entriesNow } = journal.state()
  const turn = (direction === "back" ? timeline.done : timeline.undone)?.top
  if (turn === undefined) return undefined

  const { title, changes } = turn
  const restoration = yield* (yield* Restorer).begin(
    `${journal.events.filter(({ _tag }) => _tag === "Rewound").length + 1}-${name}`,
  )
  const root = { from: changes.root ?? turn.cwd ?? cwd, to: cwd }
  const plan = planFor(changes, direction, { root, hasCopy: restoration.hasCopy })
  const sayCutShort = Effect.flatMap(restoration.asideFolder, (folder) =>
    record(
      notice(
        "warning",
        `/${name} stopped part of the way. Run it again to finish.${folder ? ` ${describeAside(folder)}` : ""}`,
      ),
    ),
  )
  const outcomes = yield* Effect.onError(restoreFiles(plan, restoration), () => Effect.ignore(sayCutShort))
  const entries = (direction === "back" ? turn.before : turn.after).plan
  yield* record(
    { _tag: "Rewound", to: direction },
    ...(entries === entriesNow ? [] : [{ _tag: "Planned", entries } as const]),
  )
  return {
    text: describeUndo({ direction, title, changes, plan, outcomes, cwd, asideFolder: yield* restoration.asideFolder }),
    touchedFiles: outcomes.restored.length + outcomes.reformatted.length > 0,
  }
})

const rewindCommand = (
  name: string,
  description: string,
  direction: "back" | "forward",
  note: string,
): SlashCommand => ({
  name,
  description,
  hint: "how many turns",
  accepts: /^[1-9]\d*$/,
  run: Effect.fnUntraced(function* (args) {
    const jobs = yield* Jobs
    let steps = 0
    let touchedFiles = false
    // Each turn is reported as soon as it is done, since a later one may be cancelled.
    for (; steps < Number(args || 1); steps++) {
      const report = yield* step(name, direction)
      if (report === undefined) break
      yield* say(`${steps > 0 ? "\n\n" : ""}${report.text}`)
      touchedFiles ||= report.touchedFiles
    }
    if (steps === 0) return { say: `There is nothing to ${name}.` }
    yield* reportSize
    const notes = [
      ...jobs.running().map((id) => `Job ${id} still runs, and may change files again.`),
      ...(note && touchedFiles ? [note] : []),
    ]
    return { say: notes.map((text) => `\n\n${text}`).join("") }
  }),
})

export const undo: SlashCommand = rewindCommand(
  "undo",
  "Take back the last turn: its words and its changes to files",
  "back",
  "Edits of your own during a turn count as its changes. `/redo` brings it all back.",
)

export const redo: SlashCommand = rewindCommand("redo", "Bring back what /undo took", "forward", "")
