/** What turns have changed, as texts to compare. The user's own edits between two turns are no part of it. */
import { Effect } from "effect"
import { decodeText, readable } from "../../domain/files/text-file.ts"
import { moved, shorten } from "../../domain/path.ts"
import type { ChangedFile } from "../../domain/undo/change-list.ts"
import { type FileChange, isSameVersion, readablePath, type Version } from "../../domain/undo/changes.ts"
import type { PastTurn, Stack } from "../../domain/undo/timeline.ts"
import { Disk } from "../../services/disk.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Restorer } from "../../services/session/restorer.ts"

export interface FileDiff {
  readonly path: string
  /** From the session's folder, if it is in there. */
  readonly name: string
  /** Each is undefined where the file did not exist, and both are where there is no text to compare. */
  readonly oldText: string | undefined
  readonly newText: string | undefined
  /** What the texts do not show. */
  readonly note: string | undefined
}

/** Oldest first. */
export const turnsIn = (stack: Stack, most = Infinity): ReadonlyArray<PastTurn> => {
  const turns: Array<PastTurn> = []
  for (let link = stack; link && turns.length < most; link = link.rest) turns.push(link.top)
  return turns.toReversed()
}

/** A file's changes are joined while each starts where the last ended. After an edit of the user's, it is listed again. */
const netChanges = (turns: ReadonlyArray<PastTurn>, cwd: string): ReadonlyArray<FileChange> => {
  const byPath = new Map<string, Array<FileChange>>()
  for (const { changes, cwd: then } of turns) {
    for (const change of changes.files) {
      const path = moved(change.path, changes.root ?? then ?? cwd, cwd)
      const runs = byPath.get(path) ?? []
      const joined = runs.length > 0 && isSameVersion(runs.at(-1)?.after, change.before) ? runs.pop() : change
      byPath.set(path, [...runs, { path, before: joined?.before, after: change.after }])
    }
  }
  return [...byPath.keys()]
    .toSorted()
    .flatMap((path) => byPath.get(path) ?? [])
    .filter(({ before, after }) => !isSameVersion(before, after))
}

const WHY_MISSING = {
  large: "too large to compare",
  secret: "not kept, since it holds a key",
  unreadable: "unreadable",
  unavailable: "no copy was kept",
}

const shapeNote = ({ before, after }: FileChange): string | undefined => {
  if (before?.link || after?.link) return "a link"
  return before && after && before.mode !== after.mode
    ? `mode ${before.mode.toString(8)} to ${after.mode.toString(8)}`
    : undefined
}

export const verbOf = ({ before, after }: FileChange): ChangedFile["status"] =>
  (!before && "created") || (after ? "changed" : "deleted")

/** Sentences on what the turns' changes may lack. */
export const gapsIn = (turns: ReadonlyArray<PastTurn>): ReadonlyArray<string> => [
  ...new Set(
    turns.flatMap(({ changes: { unknown } }) =>
      unknown ? `What commands changed may be missing, since ${unknown}.` : [],
    ),
  ),
]

/** Gives a way to read each change, so that a caller need hold only as many texts as it shows. */
export const diffsOf = Effect.fnUntraced(function* (turns: ReadonlyArray<PastTurn>) {
  const cwd = yield* (yield* Disk).realPath((yield* CurrentSession).cwd)
  const { contentOf } = yield* (yield* Restorer).begin("diff")
  const textOf = Effect.fnUntraced(function* (version: Version | undefined) {
    if (!version) return undefined
    if (version.missing) return yield* Effect.fail(WHY_MISSING[version.missing])
    const file = decodeText(yield* Effect.mapError(contentOf(version), () => WHY_MISSING.unavailable))
    return file ? readable(file) : yield* Effect.fail("binary")
  })
  return netChanges(turns, cwd).map((change) => {
    const { path, before, after } = change
    const name = readablePath(shorten(path, cwd))
    const verb = verbOf(change)
    const read: Effect.Effect<FileDiff> = Effect.match(Effect.all([textOf(before), textOf(after)]), {
      onSuccess: ([oldText, newText]) => ({ path, name, oldText, newText, note: shapeNote(change) }),
      onFailure: (why) => ({ path, name, oldText: undefined, newText: undefined, note: `${verb}; ${why}` }),
    })
    return { path, name, change, read }
  })
})
