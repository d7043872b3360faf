/** Applies recorded changes to the files, leaving alone each one that is no longer as they expect. */
import { Effect } from "effect"
import { UTF8 } from "../../domain/files/encoding.ts"
import { decodeText, type TextFile } from "../../domain/files/text-file.ts"
import { isInside, join, relative } from "../../domain/path.ts"
import type { Changes, FileChange, Version } from "../../domain/session/changes.ts"
import { Disk, type DiskError } from "../../services/disk.ts"
import { EditorFs, FileError } from "../../services/editor-fs.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"

/** Past this many files an editor would open too many buffers; it reloads those that it has by itself. */
const MAX_THROUGH_EDITOR = 200

export interface Restoration {
  readonly restored: ReadonlyArray<string>
  /** Restored through an editor that then formatted them on saving. */
  readonly reformatted: ReadonlyArray<string>
  readonly left: ReadonlyArray<{ readonly path: string; readonly why: string }>
}

const changedSince = (): FileError => new FileError({ message: "it has changed since." })

const textOf = (version: Version | undefined): Effect.Effect<TextFile | undefined, DiskError, Checkpoints> =>
  version && !version.link
    ? Checkpoints.use(({ contentOf }) => Effect.map(contentOf(version), decodeText))
    : Effect.undefined

const onDisk = Effect.fnUntraced(function* (change: FileChange) {
  const { path, before, after } = change
  const checkpoints = yield* Checkpoints
  if (yield* checkpoints.holds(path, before)) return yield* checkpoints.put(change)
  if (!(yield* checkpoints.holds(path, after))) return yield* changedSince()
})

/** Text goes through the editor, so that its buffer follows and unsaved work in it counts as a change. */
const viaEditor = Effect.fnUntraced(function* (change: FileChange) {
  const disk = yield* Disk
  const files = yield* EditorFs
  const session = yield* CurrentSession
  const [from, to] = [yield* textOf(change.before), yield* textOf(change.after)]
  if (from === undefined || (yield* disk.realPath(change.path)) !== change.path) return yield* onDisk(change)
  // The editor knows the file by the session's own spelling of its folder.
  const cwd = yield* disk.realPath(session.cwd)
  const path = isInside(cwd, change.path) ? join(session.cwd, relative(cwd, change.path)) : change.path
  const current = yield* files.read(path)
  if (current?.text !== from.text) {
    // A buffer that already has the wanted text has only missed the change that is being taken back.
    return yield* current?.unsaved && current.text !== to?.text ? changedSince() : onDisk(change)
  }

  const { encoding = UTF8, bom = false } = current
  const onlyTextDiffers =
    encoding === UTF8 && to?.encoding === UTF8 && to.bom === bom && change.before?.mode === change.after?.mode
  // A new file that the editor never saved can only be emptied.
  const isBufferOnly = change.after === undefined && (yield* disk.stat(path)) === undefined
  if (!onlyTextDiffers && !isBufferOnly) return yield* onDisk(change)
  const { saved, wanted } = yield* files.update(path, (now) =>
    now?.text === from.text ? Effect.succeed(to?.text ?? "") : Effect.fail(changedSince()),
  )
  return saved === wanted ? undefined : "reformatted"
})

export const applyChanges = Effect.fnUntraced(function* (
  changes: Changes,
): Effect.fn.Return<Restoration, never, Disk | EditorFs | TurnServices> {
  const checkpoints = yield* Checkpoints
  const disk = yield* Disk
  const restored: Array<string> = []
  const reformatted: Array<string> = []
  const left: Array<Restoration["left"][number]> = []
  const apply = (change: FileChange): Effect.Effect<unknown, never, Disk | EditorFs | TurnServices> =>
    Effect.match(changes.files.length <= MAX_THROUGH_EDITOR ? viaEditor(change) : onDisk(change), {
      onSuccess: (how) => (how === "reformatted" ? reformatted : restored).push(change.path),
      onFailure: ({ message }) => left.push({ path: change.path, why: message }),
    })

  // Removals come first, since a file may take the place of a folder, or the other way round.
  for (const change of changes.files) if (!change.after) yield* apply(change)
  yield* Effect.forEach(changes.foldersRemoved.toSorted().toReversed(), checkpoints.removeIfEmpty)
  yield* Effect.forEach(changes.foldersMade, (folder) => Effect.ignore(disk.makeFolder(folder)))
  for (const change of changes.files) if (change.after) yield* apply(change)
  return { restored: restored.toSorted(), reformatted, left }
})
