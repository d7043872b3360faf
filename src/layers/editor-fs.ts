/** Files through an editor's buffers where one lends them, and through the disk otherwise. */
import { Effect, Layer, RcMap, Result, Semaphore } from "effect"
import { digest } from "../domain/digest.ts"
import { afterSave, fromBuffer, toBuffer } from "../domain/files/buffer.ts"
import { decodeText, encodeText, type TextFile } from "../domain/files/text-file.ts"
import { MAX_EDIT_BYTES, MAX_PUSH_BYTES } from "../domain/limits.ts"
import { dirname, isInside } from "../domain/path.ts"
import { Disk } from "../services/disk.ts"
import { type Change, type CurrentFile, EditorFs, type FileError } from "../services/editor-fs.ts"
import type { FrontEnd } from "../services/front-end.ts"
import { ToolError } from "../services/tool-error.ts"
import { type SessionParts, Turn } from "../services/turn.ts"

interface Look {
  readonly bytes: Uint8Array | undefined
  readonly file: CurrentFile | undefined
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

const NEW_FILE: TextFile = { text: "", encoding: "utf8", bom: false }

const encode = (file: TextFile): Effect.Effect<Uint8Array, ToolError> =>
  Effect.fromResult(Result.mapError(encodeText(file), (message) => new ToolError({ message })))

/** `file` with new text. A byte order mark at its start belongs to the file, not to the text. */
const withText = (file: TextFile, text: string): TextFile =>
  file.encoding === "utf8" && !file.bom && text.startsWith("\ufeff")
    ? { ...file, text: text.slice(1), bom: true }
    : { ...file, text }

const make = Effect.fnUntraced(function* (lenderOf: (turn: Turn["Service"]) => FrontEnd | undefined) {
  const disk = yield* Disk
  const versions = new WeakMap<SessionParts, Map<string, Versions>>()
  const locks = yield* RcMap.make({ lookup: (_path: string) => Semaphore.make(1) })

  const versionsIn = ({ session }: Turn["Service"]): Map<string, Versions> => {
    const known = versions.get(session) ?? new Map<string, Versions>()
    versions.set(session, known)
    return known
  }
  const versionOf = (bytes: Uint8Array | undefined): string => (bytes ? digest(bytes) : "")
  const bufferVersion = (served: string): string =>
    digest(fromBuffer(served, undefined).replaceAll("\r", "").replace(/\n$/, ""))

  /** Whether the disk changed and the buffer did not, in which case the buffer's text must never go back. */
  const isStale = Effect.fnUntraced(function* (path: string, now: Omit<Versions, "stale">, differs: boolean) {
    const turn = yield* Turn
    const last = versionsIn(turn).get(path)
    // With no earlier look to compare, a change on disk since this turn's first command is taken to be the command's.
    const since = turn.trail.firstCommandMs
    const stale =
      differs &&
      (last
        ? last.buffer === now.buffer && (last.stale || last.disk !== now.disk)
        : since !== undefined && ((yield* disk.stat(path))?.modifiedMs ?? 0) >= since)
    versionsIn(turn).set(path, { ...now, stale })
    return stale
  })

  const look = Effect.fnUntraced(function* (path: string): Effect.fn.Return<Look, FileError, Turn> {
    const turn = yield* Turn
    if ((yield* disk.stat(path))?.type === "folder")
      return yield* new ToolError({ message: `${path} is a folder. Give the path of a file; glob lists them.` })
    const bytes = yield* disk.read(path, MAX_EDIT_BYTES)
    const onDisk = bytes && decodeText(bytes)
    if (bytes && !onDisk) return yield* new ToolError({ message: `${path} is a binary file of ${bytes.length} bytes.` })
    const plain: Look = { bytes, file: onDisk && { ...onDisk, unsaved: false } }

    const lender = lenderOf(turn)
    if (!lender || (onDisk ?? NEW_FILE).encoding !== "utf8" || (bytes?.length ?? 0) > MAX_PUSH_BYTES) return plain
    const real = yield* disk.realPath(path)
    if (!turn.policy().roots.some((root) => isInside(root, real))) return plain
    const { readFile, writeFile } = lender
    if (!readFile) return { ...plain, writeFile }

    const served = yield* readFile(path)
    // Zed and CodeCompanion serve a missing file as empty text.
    if (!onDisk && !served) {
      return { ...plain, writeFile, mayBeForeign: served === undefined && !isInside(turn.session.cwd, path) }
    }
    if (served === undefined) return plain
    const text = fromBuffer(served, onDisk?.text)
    const unsaved = text !== onDisk?.text
    if (yield* isStale(path, { disk: versionOf(bytes), buffer: bufferVersion(served) }, unsaved)) return plain
    return { bytes, file: { ...(onDisk ?? NEW_FILE), text, unsaved }, served, writeFile }
  })

  /** Looks at what the editor saved, if it did, and puts back what it lost on the way. */
  const review = Effect.fnUntraced(function* (path: string, before: Look, wanted: TextFile, sent: string) {
    let bytes = yield* disk.read(path, MAX_EDIT_BYTES)
    const saved = bytes && versionOf(bytes) !== versionOf(before.bytes) ? decodeText(bytes) : undefined
    const text = saved ? afterSave(saved.text, wanted.text, before.file?.text) : wanted.text
    if (saved && (text !== saved.text || saved.bom !== wanted.bom)) {
      const mended = yield* encode({ ...wanted, text })
      if (yield* disk.swap(path, bytes, mended)) bytes = mended
    }
    // avante writes past its buffer, whose old text would then pass for the user's unsaved work.
    const turn = yield* Turn
    const reading = saved && before.served !== undefined ? lenderOf(turn)?.readFile?.(path) : undefined
    const served = reading && (yield* Effect.orElseSucceed(reading, () => undefined))
    const buffer = bufferVersion(served ?? saved?.text ?? sent)
    versionsIn(turn).set(path, { disk: versionOf(bytes), buffer, stale: !!saved && buffer !== bufferVersion(text) })
    return text
  })

  const update = Effect.fnUntraced(function* (
    path: string,
    change: (current: CurrentFile | undefined) => Effect.Effect<string, ToolError>,
  ): Effect.fn.Return<Change, FileError, Turn> {
    while (true) {
      const before = yield* look(path)
      const wanted = withText(before.file ?? NEW_FILE, yield* change(before.file))
      const bytes = yield* encode(wanted)
      const done = { before: before.file, wanted: wanted.text }
      if (before.writeFile && bytes.length <= MAX_PUSH_BYTES) {
        const sent = toBuffer(wanted.text, before.served, before.file)
        // avante makes no folders.
        yield* disk.makeFolder(dirname(path))
        const written = yield* Effect.result(before.writeFile(path, sent))
        if (Result.isSuccess(written)) return { ...done, saved: yield* review(path, before, wanted, sent) }
        // Zed and acpx write nothing outside the project, which a folder from the settings may be.
        if (!before.mayBeForeign) return yield* written.failure
      }
      // If another process wrote in between, the change is made again on its text.
      if (yield* disk.swap(path, before.bytes, bytes)) return { ...done, saved: wanted.text }
    }
  })

  return EditorFs.of({
    read: (path) => Effect.map(look(path), ({ file }) => file),
    update: (path, change) =>
      Effect.gen(function* () {
        const lock = yield* RcMap.get(locks, yield* disk.realPath(path))
        return yield* lock.withPermit(update(path, change))
      }).pipe(Effect.scoped),
  })
})

const lends = ({ readFile, writeFile }: FrontEnd): boolean => readFile !== undefined || writeFile !== undefined

/** Files come from the prompting front end if it lends them, else from an attached one that does. */
export const editorBuffers: Layer.Layer<EditorFs, never, Disk> = Layer.effect(
  EditorFs,
  make(({ prompter, session }) => {
    const lenders = [...session.audience.members].filter(lends)
    // A client that has attached again may still have its old connection here, which no longer answers.
    const newest = (client: string | undefined): FrontEnd | undefined => lenders.findLast(({ id }) => id === client)
    return newest(prompter.id) ?? (prompter.halfDuplex ? undefined : newest(lenders[0]?.id))
  }),
)

/** The disk alone, whatever is attached. */
export const diskFiles: Layer.Layer<EditorFs, never, Disk> = Layer.effect(
  EditorFs,
  make(() => undefined),
)
