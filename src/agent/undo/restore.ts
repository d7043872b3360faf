/**
 * Carries out an undo's plan, leaving alone each file that is no longer as the plan expects. A file that is already as
 * the plan wants counts as restored, so an undo that was cut short can simply be run again.
 */
import { Effect } from "effect"
import { UTF8 } from "../../domain/files/encoding.ts"
import { decodeText, type TextFile } from "../../domain/files/text-file.ts"
import { moved } from "../../domain/path.ts"
import { type FileChange, type FolderChange, isSameContent, Version } from "../../domain/undo/changes.ts"
import type { UndoPlan } from "../../domain/undo/plan.ts"
import { Disk, DiskError } from "../../services/disk.ts"
import { EditorFs, FileError } from "../../services/editor-fs.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import type { Restoration } from "../../services/session/restorer.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"

export interface Outcomes {
  readonly restored: ReadonlyArray<string>
  /** Restored through an editor that then formatted them on saving. */
  readonly reformatted: ReadonlyArray<string>
  readonly left: ReadonlyArray<{ readonly path: string; readonly why: string }>
}

const changedSince = (): FileError => new FileError({ message: "it has changed since." })

/** Undefined for a version that no editor would show as text. */
const textOf = (
  version: Version | undefined,
  { contentOf }: Restoration,
): Effect.Effect<TextFile | undefined, DiskError> =>
  version && !version.link && !version.missing ? Effect.map(contentOf(version), decodeText) : Effect.undefined

const onDisk = Effect.fnUntraced(function* (change: FileChange, restoration: Restoration) {
  const { path, before, after } = change
  if (!(yield* restoration.holds(path, before)) && !(yield* restoration.holds(path, after)))
    return yield* changedSince()
  yield* restoration.apply(change)
})

/** Text goes through the editor, so that its buffer follows and unsaved work in it counts as a change. */
const restoreFile = Effect.fnUntraced(function* (change: FileChange, restoration: Restoration) {
  const disk = yield* Disk
  const files = yield* EditorFs
  const session = yield* CurrentSession
  const { before, after } = change
  if (before?.missing === "secret" && !(after && isSameContent(before, after)))
    return yield* new FileError({ message: "it holds your API key, which Tandem copies nowhere." })
  const from = yield* Effect.orElseSucceed(textOf(before, restoration), () => undefined)
  if (!before || !from || !(yield* restoration.mayOverwrite(change.path, after ?? before)))
    return yield* onDisk(change, restoration)

  // The editor knows the file by the session's own spelling of its folder.
  const path = moved(change.path, yield* disk.realPath(session.cwd), session.cwd)
  const current = yield* Effect.catchIf(
    files.read(path),
    ({ holder }) => holder === undefined,
    () => Effect.undefined,
  )
  const to = yield* textOf(after, restoration)
  if (current?.text !== from.text) {
    if (!current?.unsaved) return yield* onDisk(change, restoration)
    if (current.text !== (to?.text ?? (after ? undefined : ""))) return yield* changedSince()
    // The buffer has the wanted text: it only missed the change that is being taken back, or has had this undo already.
    return (yield* restoration.holds(change.path, before)) ? yield* restoration.apply(change) : undefined
  }

  const onlyTextDiffers =
    from.encoding === UTF8 && to?.encoding === UTF8 && to.bom === from.bom && before.mode === after?.mode
  // A new file that the editor never saved can only be emptied.
  const isBufferOnly = after === undefined && (yield* disk.stat(path)) === undefined
  const isSaved = yield* restoration.holds(change.path, before)
  if (!(onlyTextDiffers && (isSaved || current.unsaved)) && !isBufferOnly) return yield* onDisk(change, restoration)
  yield* restoration.setAside(change.path, isSaved ? undefined : yield* restoration.contentOf(before))
  const { saved, wanted } = yield* files.update(path, (now) =>
    now?.text === from.text ? Effect.succeed(to?.text ?? "") : Effect.fail(changedSince()),
  )
  return saved === wanted ? undefined : "reformatted"
})

/** It fails, with the rest undone, only if the editor does not answer: without it no file is known to be safe. */
export const restoreFiles = Effect.fnUntraced(function* (
  { files, folders }: UndoPlan,
  restoration: Restoration,
): Effect.fn.Return<Outcomes, FileError, Disk | EditorFs | TurnServices> {
  const restored: Array<string> = []
  const reformatted: Array<string> = []
  const left: Array<Outcomes["left"][number]> = []
  const leave =
    (path: string) =>
    (error: DiskError | FileError): Effect.Effect<unknown, FileError> =>
      error._tag === "FileError" && error.holder === "silent"
        ? Effect.fail(error)
        : Effect.sync(() => left.push({ path, why: error.message }))
  const restore = (change: FileChange): Effect.Effect<unknown, FileError, Disk | EditorFs | TurnServices> =>
    Effect.matchEffect(restoreFile(change, restoration), {
      onSuccess: (how) => Effect.sync(() => (how === "reformatted" ? reformatted : restored).push(change.path)),
      onFailure: leave(change.path),
    })
  const inEach = (
    changes: ReadonlyArray<FolderChange>,
    step: (change: FolderChange) => Effect.Effect<void, DiskError>,
  ): Effect.Effect<unknown> =>
    Effect.forEach(changes, (change) => Effect.ignore(Effect.catch(step(change), leave(change.path))), {
      discard: true,
    })

  // Removals come first, since a file may take the place of a folder, or the other way round.
  yield* Effect.gen(function* () {
    yield* inEach(
      folders.filter(({ before }) => before !== undefined),
      restoration.openFolder,
    )
    for (const change of files) if (!change.after) yield* restore(change)
    for (const { path, after } of folders.toReversed())
      if (after === undefined) yield* restoration.removeFolderIfEmpty(path)
    yield* inEach(
      folders.filter(({ before }) => before === undefined),
      restoration.openFolder,
    )
    for (const change of files) if (change.after) yield* restore(change)
  }).pipe(Effect.ensuring(inEach(folders.toReversed(), restoration.closeFolder)))
  return { restored: restored.toSorted(), reformatted, left }
})
