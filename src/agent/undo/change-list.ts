/** The files that a session's turns have changed, with counts. Each change is compared once, and its lines are sent only on request. */
import { Effect } from "effect"
import { digest } from "../../domain/digest.ts"
import { changedRegion, hunksOf, patchWithin } from "../../domain/files/hunks.ts"
import { lineEndChange, toLf } from "../../domain/files/line-ends.ts"
import { MAX_DIFF_CHARS } from "../../domain/limits.ts"
import type { ChangedFile, TurnSummary } from "../../domain/undo/change-list.ts"
import type { FileChange } from "../../domain/undo/changes.ts"
import type { Stack } from "../../domain/undo/timeline.ts"
import type { Disk } from "../../services/disk.ts"
import { Redactor } from "../../services/redactor.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import type { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { Restorer } from "../../services/session/restorer.ts"
import type { SessionChanges } from "../../services/sessions.ts"
import { diffsOf, type FileDiff, gapsIn, turnsIn, verbOf } from "./session-diff.ts"

type Services = Checkpoints | CurrentSession | Disk | Journal | Redactor | Restorer

const READS_AT_ONCE = 8

const idOf = (change: FileChange): string => digest(JSON.stringify(change)).slice(0, 16)

const summaryOf = (stack: Stack): TurnSummary | undefined =>
  stack && { id: stack.top.id, title: stack.top.title, changedFiles: stack.top.changes.files.length }

export const makeSessionChanges: Effect.Effect<SessionChanges, never, Services> = Effect.gen(function* () {
  const checkpoints = yield* Checkpoints
  const journal = yield* Journal
  const { redact } = yield* Redactor
  const services = yield* Effect.context<Services>()
  let counted = new Map<string, ChangedFile>()

  const current = Effect.gen(function* () {
    // A cancelled turn's changes are recorded after its end.
    yield* checkpoints.settled
    const { timeline } = journal.state()
    const turns = turnsIn(timeline.done)
    return { timeline, turns, files: yield* Effect.provideContext(diffsOf(turns), services) }
  })

  const compare = ({ oldText = "", newText = "" }: FileDiff): ReturnType<typeof hunksOf> =>
    hunksOf(changedRegion(toLf(redact(oldText)), toLf(redact(newText))))

  const describe = (change: FileChange, diff: FileDiff): ChangedFile => {
    const { name, oldText, newText } = diff
    const hasText = (oldText ?? newText) !== undefined
    const lines = hasText ? compare(diff)?.flatMap((hunk) => hunk.lines) : undefined
    const tally = (tag: string): number => lines?.filter(({ _tag }) => _tag === tag).length ?? 0
    const notes = [
      diff.note,
      lineEndChange(oldText ?? "", newText ?? ""),
      hasText && !lines && "too many lines to compare",
    ]
    return {
      id: idOf(change),
      name: redact(name),
      status: verbOf(change),
      lines: lines && { added: tally("Insert"), removed: tally("Delete") },
      note: notes.filter(Boolean).join("; ") || undefined,
    }
  }

  const list = Effect.gen(function* () {
    const { timeline, turns, files: changed } = yield* current
    const files = yield* Effect.forEach(
      changed,
      ({ change, read }) => {
        const known = counted.get(idOf(change))
        return known ? Effect.succeed(known) : Effect.map(read, (diff) => describe(change, diff))
      },
      { concurrency: READS_AT_ONCE },
    )
    counted = new Map(files.map((file) => [file.id, file]))
    return { files, warnings: gapsIn(turns), undo: summaryOf(timeline.done), redo: summaryOf(timeline.undone) }
  })

  const diff = Effect.fnUntraced(function* (id: string) {
    const file = (yield* current).files.find(({ change }) => idOf(change) === id)
    if (!file) return undefined
    const { patch, note } = patchWithin(compare(yield* file.read) ?? [], 2 * MAX_DIFF_CHARS)
    return { patch, note }
  })

  return { list, diff }
})
