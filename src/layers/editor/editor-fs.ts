/** Files through an editor's buffers where one lends them, and through the disk otherwise. */
import { Effect, Layer, RcMap, Result, Semaphore } from "effect"
import { digest } from "../../domain/digest.ts"
import { afterSave, fromBuffer, toBuffer } from "../../domain/files/buffer.ts"
import { type Encoding, UTF8 } from "../../domain/files/encoding.ts"
import { decodeText, encodeText, loadText, type TextFile, withText } from "../../domain/files/text-file.ts"
import { MAX_EDIT_BYTES, MAX_PUSH_BYTES } from "../../domain/limits.ts"
import { dirname, isInside } from "../../domain/path.ts"
import { Disk, DiskError } from "../../services/disk.ts"
import { type CurrentFile, EditorFs, FileError, type FileUpdate } from "../../services/editor-fs.ts"
import { EditorError, type FrontEnd } from "../../services/front-end.ts"
import type { Platform } from "../../services/platform.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { FileWrites } from "../../services/session/file-writes.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import { Shell } from "../../services/session/shell.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"

interface Look {
  readonly bytes: Uint8Array | undefined
  readonly file: (CurrentFile & TextFile) | undefined
  /** The editor's text, as it served it. */
  readonly served?: string
  /** Present when a write should go through the editor. */
  readonly writeFile?: FrontEnd["writeFile"]
  /** The editor may not count the path as part of its project. */
  readonly mayBeForeign?: boolean
}

/** The last versions seen of a file. `stale` says that the buffer has not followed a change on the disk. */
interface Versions {
  readonly disk: string
  readonly buffer: string
  readonly stale: boolean
}

/** How often the disk is looked at while an editor has not answered a write, and how long it then has to answer. */
const WATCH_WRITE_MS = 500

const NEW_FILE: TextFile = { text: "", encoding: UTF8, bom: false }

const encode = (file: TextFile): Effect.Effect<Uint8Array, FileError> =>
  Effect.fromResult(Result.mapError(encodeText(file), (message) => new FileError({ message })))

const toFileError = (error: DiskError | EditorError | FileError): FileError =>
  error._tag === "EditorError"
    ? new FileError({ message: error.message, holder: error.silent ? "silent" : "refused" })
    : new FileError({ message: error.message })

type Lender = Effect.Effect<FrontEnd | undefined, never, FrontEnds | TurnConfig>

const make = Effect.fnUntraced(function* (currentLender: Lender) {
  const disk = yield* Disk
  const versionsBySession = new WeakMap<CurrentSession["Service"], Map<string, Versions>>()
  const locks = yield* RcMap.make({ lookup: (_path: string) => Semaphore.make(1) })

  const sessionVersions = CurrentSession.useSync((session) => {
    const known = versionsBySession.get(session) ?? new Map<string, Versions>()
    versionsBySession.set(session, known)
    return known
  })
  const versionOf = (bytes: Uint8Array | undefined): string => (bytes ? digest(bytes) : "")
  const bufferVersion = (served: string): string =>
    digest(fromBuffer(served, undefined).replace(/\r/g, "").replace(/\n$/, ""))

  /** Whether the disk changed and the buffer did not, in which case the buffer's text must never go back. */
  const isStale = Effect.fnUntraced(function* (path: string, now: Omit<Versions, "stale">, differs: boolean) {
    const versions = yield* sessionVersions
    const last = versions.get(path)
    // With no earlier look to compare, a change on disk since this turn's first command is taken to be the command's.
    const since = yield* (yield* Shell).firstStartMs
    const stale =
      differs &&
      (last
        ? last.buffer === now.buffer && (last.stale || last.disk !== now.disk)
        : since !== undefined && ((yield* disk.stat(path))?.modifiedMs ?? 0) >= since)
    versions.set(path, { ...now, stale })
    return stale
  })

  const look = Effect.fnUntraced(function* (
    path: string,
    named: Encoding | undefined,
  ): Effect.fn.Return<Look, DiskError | EditorError | FileError, TurnServices> {
    const { cwd } = yield* CurrentSession
    const { folders } = yield* TurnConfig
    if ((yield* disk.stat(path))?.type === "folder")
      return yield* new FileError({ message: `${path} is a folder. Give the path of a file; glob lists them.` })
    const bytes = yield* disk.read(path, MAX_EDIT_BYTES)
    const onDisk = bytes && (yield* loadText(bytes, named))
    if (bytes && !onDisk) {
      const message = `${path} is a binary file of ${bytes.length} bytes, or text that needs its encoding named.`
      return yield* new FileError({ message })
    }
    const plain: Look = { bytes, file: onDisk && { ...onDisk, unsaved: false } }

    const lender = yield* currentLender
    // ACP carries text, and does not say what an editor decodes or saves it as.
    const isUtf8 = [onDisk, withText(onDisk, "", named)].every((file) => (file ?? NEW_FILE).encoding === UTF8)
    if (!lender || !isUtf8 || (bytes?.length ?? 0) > MAX_PUSH_BYTES) return plain
    const real = yield* disk.realPath(path)
    if (!folders.roots.some((root) => isInside(root, real))) return plain
    const { readFile, writeFile } = lender
    if (!readFile) return { ...plain, writeFile }

    // Some editors answer for a missing file with an error of their own.
    const served = yield* Effect.catchIf(
      readFile(path),
      ({ silent }) => !onDisk && !silent,
      () => Effect.undefined,
    )
    // Zed and CodeCompanion serve a missing file as empty text.
    if (!onDisk && !served) {
      return { ...plain, writeFile, mayBeForeign: served === undefined && !isInside(cwd, path) }
    }
    if (served === undefined) return plain
    const text = fromBuffer(served, onDisk?.text)
    const unsaved = text !== onDisk?.text
    if (yield* isStale(path, { disk: versionOf(bytes), buffer: bufferVersion(served) }, unsaved)) return plain
    return { bytes, file: { ...(onDisk ?? NEW_FILE), text, unsaved }, served, writeFile }
  })

  /** Looks at what the editor saved, if it did, and puts back what it lost on the way. */
  const review = Effect.fnUntraced(function* (
    path: string,
    before: Look,
    wanted: TextFile,
    sent: string,
    wasAnswered: boolean,
  ) {
    let bytes = yield* disk.read(path, MAX_EDIT_BYTES)
    const saved = bytes && versionOf(bytes) !== versionOf(before.bytes) ? decodeText(bytes) : undefined
    const text = saved ? afterSave(saved.text, wanted.text, before.file?.text) : wanted.text
    if (saved && (text !== saved.text || saved.bom !== wanted.bom)) {
      const mended = yield* encode({ ...wanted, text })
      if (yield* (yield* FileWrites).swap(path, bytes, mended)) bytes = mended
    }
    // avante writes past its buffer, whose old text would then pass for the user's unsaved work.
    const versions = yield* sessionVersions
    const isWorthAsking = wasAnswered && saved && before.served !== undefined
    const reading = isWorthAsking ? (yield* currentLender)?.readFile?.(path) : undefined
    const served = reading && (yield* Effect.orElseSucceed(reading, () => undefined))
    const buffer = bufferVersion((wasAnswered ? served : before.served) ?? saved?.text ?? sent)
    versions.set(path, { disk: versionOf(bytes), buffer, stale: !!saved && buffer !== bufferVersion(text) })
    return text
  })

  /**
   * Has the editor write, and gives whether it answered. A write counts as made without an answer once the disk has
   * its text: avante saves and then fails in silence when the buffer has unsaved text.
   */
  const push = Effect.fnUntraced(function* (
    path: string,
    before: Look,
    wanted: TextFile,
    request: Effect.Effect<void, EditorError>,
  ): Effect.fn.Return<boolean, EditorError> {
    const modifiedMs = Effect.map(disk.stat(path), (stat) => stat?.modifiedMs)
    const earlierMs = yield* modifiedMs
    const isOnDisk = Effect.gen(function* () {
      const bytes = yield* disk.read(path, MAX_EDIT_BYTES)
      const saved = bytes && decodeText(bytes)
      if (!saved || afterSave(saved.text, wanted.text, before.file?.text) !== wanted.text) return false
      // A change that only takes back unsaved text leaves the same bytes.
      return versionOf(bytes) !== versionOf(before.bytes) || (yield* modifiedMs) !== earlierMs
    }).pipe(Effect.orElseSucceed(() => false))
    const found = Effect.delay(isOnDisk, WATCH_WRITE_MS).pipe(
      Effect.repeat({ until: (isThere) => isThere }),
      Effect.andThen(Effect.sleep(WATCH_WRITE_MS)),
    )
    return yield* Effect.raceFirst(Effect.as(request, true), Effect.as(found, false)).pipe(
      Effect.catchIf(
        ({ silent }) => silent === true,
        (error) => Effect.flatMap(isOnDisk, (isThere) => (isThere ? Effect.succeed(false) : Effect.fail(error))),
      ),
    )
  })

  /** Undefined if another process wrote in between. */
  const write = Effect.fnUntraced(function* (path: string, before: Look, wanted: TextFile) {
    const bytes = yield* encode(wanted)
    const done = { before: before.file, wanted: wanted.text }
    if (before.writeFile && bytes.length <= MAX_PUSH_BYTES) {
      const sent = toBuffer(wanted.text, before.served, before.file)
      // avante makes no folders.
      yield* disk.makeFolder(dirname(path))
      const written = yield* Effect.result(push(path, before, wanted, before.writeFile(path, sent)))
      if (Result.isSuccess(written))
        return { ...done, saved: yield* review(path, before, wanted, sent, written.success) }
      // Zed and acpx write nothing outside the project, which a folder from the settings may be.
      if (!before.mayBeForeign) return yield* written.failure
    }
    return (yield* (yield* FileWrites).swap(path, before.bytes, bytes)) ? { ...done, saved: wanted.text } : undefined
  }, Effect.mapError(toFileError))

  const update = Effect.fnUntraced(function* (
    path: string,
    change: (current: CurrentFile | undefined) => Effect.Effect<string, FileError>,
    named: Encoding | undefined,
  ): Effect.fn.Return<FileUpdate, FileError, TurnServices> {
    // After another process's write, the change is made again on its text.
    while (true) {
      const before = yield* Effect.mapError(look(path, named), toFileError)
      const done = yield* write(path, before, withText(before.file, yield* change(before.file), named))
      if (done) return done
    }
  })

  return EditorFs.of({
    read: (path, named) => Effect.mapBoth(look(path, named), { onSuccess: ({ file }) => file, onFailure: toFileError }),
    checkWritable: (path) => Effect.mapError(disk.checkWritable(path), toFileError),
    update: (path, change, named) =>
      Effect.gen(function* () {
        const lock = yield* RcMap.get(locks, yield* disk.realPath(path))
        return yield* lock.withPermit(update(path, change, named))
      }).pipe(Effect.scoped),
  })
})

const lends = ({ readFile, writeFile }: FrontEnd): boolean => readFile !== undefined || writeFile !== undefined

/** The prompting front end if it lends files, else an attached one that does. */
const attachedLender: Lender = Effect.gen(function* () {
  const { prompter } = yield* TurnConfig
  const lenders = (yield* FrontEnds).members().filter(lends)
  // A client that has attached again may still have its old connection here, which no longer answers.
  const newest = (client: string | undefined): FrontEnd | undefined => lenders.findLast(({ id }) => id === client)
  return newest(prompter.id) ?? (prompter.halfDuplex ? undefined : newest(lenders[0]?.id))
})

/** An attached editor's buffers, else the disk. */
export const editorFiles: Layer.Layer<EditorFs, never, Platform> = Layer.effect(EditorFs, make(attachedLender))

/** The disk alone, whatever is attached. */
export const diskFiles: Layer.Layer<EditorFs, never, Platform> = Layer.effect(EditorFs, make(Effect.undefined))
