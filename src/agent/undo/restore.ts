/** Applies recorded changes to the files, leaving alone each one that is no longer as they expect. */
import { Effect } from "effect"
import { decodeText, type TextFile } from "../../domain/files/text-file.ts"
import { isInside, join, relative } from "../../domain/path.ts"
import type { Changes, FileChange, Version } from "../../domain/session/changes.ts"
import { Disk, type DiskError } from "../../services/disk.ts"
import { EditorFs } from "../../services/editor-fs.ts"
import { ToolError } from "../../services/tool-error.ts"
import { Turn } from "../../services/turn.ts"

/** Past this many files an editor would open too many buffers; it reloads those that it has by itself. */
const MAX_THROUGH_EDITOR = 200

export interface Restoration {
  readonly restored: ReadonlyArray<string>
  /** Restored through an editor that then formatted them on saving. */
  readonly reformatted: ReadonlyArray<string>
  readonly left: ReadonlyArray<{ readonly path: string; readonly why: string }>
}

const changedSince = (): ToolError => new ToolError({ message: "it has changed since." })

const textOf = (version: Version | undefined): Effect.Effect<TextFile | undefined, DiskError, Turn> =>
  version && !version.link
    ? Turn.use(({ session }) => Effect.map(session.camera.contentOf(version), decodeText))
    : Effect.undefined

const onDisk = Effect.fnUntraced(function* (change: FileChange) {
  const { path, before, after } = change
  const { camera } = (yield* Turn).session
  if (yield* camera.holds(path, before)) return yield* camera.put(change)
  if (!(yield* camera.holds(path, after))) return yield* changedSince()
})

/** Text goes through the editor, so that its buffer follows and unsaved work in it counts as a change. */
const viaEditor = Effect.fnUntraced(function* (change: FileChange) {
  const [disk, files, { session }] = [yield* Disk, yield* EditorFs, yield* Turn]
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

  const onlyTextDiffers =
    to?.encoding === current.encoding && to.bom === current.bom && change.before?.mode === change.after?.mode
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
): Effect.fn.Return<Restoration, never, Disk | EditorFs | Turn> {
  const [disk, { session }] = [yield* Disk, yield* Turn]
  const restored: Array<string> = []
  const reformatted: Array<string> = []
  const left: Array<Restoration["left"][number]> = []
  const apply = (change: FileChange): Effect.Effect<unknown, never, Disk | EditorFs | Turn> =>
    Effect.match(changes.files.length <= MAX_THROUGH_EDITOR ? viaEditor(change) : onDisk(change), {
      onSuccess: (how) => (how === "reformatted" ? reformatted : restored).push(change.path),
      onFailure: ({ message }) => left.push({ path: change.path, why: message }),
    })

  // Removals come first, since a file may take the place of a folder, or the other way round.
  for (const change of changes.files) if (!change.after) yield* apply(change)
  yield* Effect.forEach(changes.foldersRemoved.toSorted().toReversed(), session.camera.removeIfEmpty)
  yield* Effect.forEach(changes.foldersMade, (folder) => Effect.ignore(disk.makeFolder(folder)))
  for (const change of changes.files) if (change.after) yield* apply(change)
  return { restored: restored.toSorted(), reformatted, left }
})
