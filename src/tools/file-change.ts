/** What `edit` and `write` share: both turn a file's current text into new text. */
import { Effect, HashMap, Option, Result } from "effect"
import { digest } from "../domain/digest.ts"
import { diffOf } from "../domain/files/edit.ts"
import { encodeText } from "../domain/files/text-file.ts"
import { MAX_EDIT_BYTES } from "../domain/limits.ts"
import type { Diff } from "../domain/session/events.ts"
import { Disk } from "../services/disk.ts"
import { type CurrentFile, EditorFs, FileError } from "../services/editor-fs.ts"
import { StoreError } from "../services/session-store.ts"
import { Checkpoints } from "../services/session/checkpoints.ts"
import { Journal } from "../services/session/journal.ts"
import type { Outcome } from "../services/tool-runner.ts"
import { record } from "../services/turn/conversation.ts"
import type { TurnServices } from "../services/turn/turn-services.ts"

/** `known` is the digest of the version that the model has seen, if any. */
export type Rewrite = (current: CurrentFile | undefined, known: string | undefined) => Result.Result<string, string>

type ChangeError = FileError | StoreError

const encodeAs = (
  { encoding = "utf8", bom = false }: Partial<CurrentFile> = {},
  text: string,
): Result.Result<Uint8Array, string> => encodeText({ encoding, bom, text })

const knownVersion = (path: string): Effect.Effect<string | undefined, never, Journal> =>
  Journal.useSync(({ state }) => Option.getOrUndefined(HashMap.get(state().files, path)))

const apply = (
  rewrite: Rewrite,
  current: CurrentFile | undefined,
  known: string | undefined,
): Effect.Effect<string, FileError> =>
  rewrite(current, known).pipe(
    Result.filterOrFail(
      (text) => text.length <= MAX_EDIT_BYTES,
      () => `The result would be over the limit of ${MAX_EDIT_BYTES} bytes.`,
    ),
    Result.flatMap((text) => Result.map(encodeAs(current, text), () => text)),
    Result.mapError((message) => new FileError({ message })),
    Effect.fromResult,
  )

export const previewChange = Effect.fnUntraced(function* (
  path: string,
  rewrite: Rewrite,
): Effect.fn.Return<Diff, ChangeError, EditorFs | TurnServices> {
  const files = yield* EditorFs
  const current = yield* files.read(path)
  const known = yield* knownVersion(path)
  const next = yield* apply(rewrite, current, known)
  if (files.checkWritable) yield* files.checkWritable(path)
  // The user approves a change to this version, so any other that turns up meanwhile counts as unseen.
  if (known === undefined || !current) yield* record({ _tag: "Saw", path, digest: digest(current?.text ?? "") })
  return diffOf(path, current?.text, next)
})

const noteForUndo = Effect.fnUntraced(function* (path: string, before: CurrentFile | undefined, saved: string) {
  const bytesOf = (text: string): Uint8Array => Result.getOrElse(encodeAs(before, text), () => new Uint8Array())
  yield* (yield* Checkpoints).noteWrite({
    path: yield* (yield* Disk).realPath(path),
    before: before && bytesOf(before.text),
    wasUnsaved: before?.unsaved ?? false,
    after: bytesOf(saved),
  })
})

export const makeChange = Effect.fnUntraced(function* (
  path: string,
  rewrite: Rewrite,
): Effect.fn.Return<Outcome, ChangeError, Disk | EditorFs | TurnServices> {
  const known = yield* knownVersion(path)
  const { before, wanted, saved } = yield* (yield* EditorFs).update(path, (current) => apply(rewrite, current, known))
  yield* noteForUndo(path, before, saved)
  // The model knows the new text only if it knew the old, and nothing reformatted it.
  if (saved === wanted && known === digest(before?.text ?? "")) {
    yield* record({ _tag: "Saw", path, digest: digest(saved) })
  }
  const diff = diffOf(path, before?.text, saved)
  const done = before ? `Changed ${path} from line ${diff.line}.` : `Created ${path}.`
  const note = " The editor formatted it on saving, so the text differs from yours. Read it again before you change it."
  return { text: saved === wanted ? done : done + note, diff }
})
