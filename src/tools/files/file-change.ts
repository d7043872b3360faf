/** What `edit` and `write` share: both turn a file's current text into new text. */
import { Effect, HashMap, Option, Result } from "effect"
import { diffOf } from "../../domain/files/diff.ts"
import { TOO_LARGE } from "../../domain/files/edit.ts"
import type { Encoding } from "../../domain/files/encoding.ts"
import { encodeText, readable, type TextFile, versionOf, withText } from "../../domain/files/text-file.ts"
import { MAX_EDIT_BYTES } from "../../domain/limits.ts"
import type { Diff } from "../../domain/session/events.ts"
import { type CurrentFile, EditorFs, FileError } from "../../services/editor-fs.ts"
import { StoreError } from "../../services/session-store.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { Journal } from "../../services/session/journal.ts"
import type { Outcome } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { encodingNote } from "./encodings.ts"

/** `known` is the digest of the version that the model has seen, if any. */
export type Rewrite = (current: CurrentFile | undefined, known: string | undefined) => Effect.Effect<string, string>

export interface Change {
  readonly path: string
  /** The encoding that the model named. */
  readonly named: Encoding | undefined
  readonly rewrite: Rewrite
}

type ChangeError = FileError | StoreError

/**
 * The version that this conversation saw. If it saw none, it may still have heard of the file from a parent or a
 * subagent, and so knows at best the last one that another saw.
 */
const knownVersion = Effect.fnUntraced(function* (path: string) {
  const own = HashMap.get((yield* Conversation).transcript().versions, path)
  const anyone = HashMap.get((yield* Journal).state().files, path)
  return { known: Option.getOrUndefined(Option.orElse(own, () => anyone)), isOwn: Option.isSome(own) }
})

/** Each pass over a text of this size takes long enough that a cancel should get in between two of them. */
const SLOW_CHARS = 500_000

export const yieldIfLarge = (text = ""): Effect.Effect<void> =>
  text.length > SLOW_CHARS ? Effect.yieldNow : Effect.void

const apply = Effect.fnUntraced(
  function* ({ rewrite, named }: Change, current: CurrentFile | undefined, known: string | undefined) {
    yield* yieldIfLarge(current?.text)
    const text = yield* rewrite(current, known)
    yield* yieldIfLarge(text)
    const bytes = yield* Effect.fromResult(encodeText(withText(current, text, named)))
    yield* yieldIfLarge(text)
    return bytes.length <= MAX_EDIT_BYTES ? text : yield* Effect.fail(TOO_LARGE)
  },
  Effect.mapError((message) => new FileError({ message })),
)

const diffBetween = (path: string, before: CurrentFile | undefined, after: TextFile): Diff =>
  diffOf(path, before && readable(before), readable(after))

export const previewChange = Effect.fnUntraced(function* (
  change: Change,
): Effect.fn.Return<Diff, ChangeError, EditorFs | TurnServices> {
  const { path, named } = change
  const files = yield* EditorFs
  const current = yield* files.read(path, named)
  const { known, isOwn } = yield* knownVersion(path)
  const next = yield* apply(change, current, known)
  if (files.checkWritable) yield* files.checkWritable(path)
  // The user approves a change to this version, so any other that turns up meanwhile counts as unseen.
  if (!isOwn || !current) yield* record({ _tag: "Saw", path, digest: (current && known) ?? versionOf(current) })
  return diffBetween(path, current, withText(current, next, named))
})

const bytesOf = (file: CurrentFile | TextFile): Uint8Array => Result.getOrElse(encodeText(file), () => new Uint8Array())

/** Undo knows of the write before it is made, since an editor may finish it after a cancel or a kill. */
const updateNoted = Effect.fnUntraced(function* (change: Change, known: string | undefined) {
  const { path, named } = change
  const checkpoints = yield* Checkpoints
  const files = yield* EditorFs
  let retract: Effect.Effect<void> = Effect.void
  const noting = Effect.fnUntraced(function* (current: CurrentFile | undefined) {
    // It is called again when another process wrote in between.
    yield* retract
    const text = yield* apply(change, current, known)
    const before = current && { bytes: bytesOf(current), unsaved: current.unsaved }
    retract = (yield* checkpoints.noteWrite({ path, before, after: bytesOf(withText(current, text, named)) })).retract
    return text
  })
  return yield* Effect.tapError(files.update(path, noting, named), ({ holder }) =>
    holder === "silent" ? Effect.void : retract,
  )
})

export const makeChange = Effect.fnUntraced(function* (
  change: Change,
): Effect.fn.Return<Outcome, ChangeError, EditorFs | TurnServices> {
  const { path, named } = change
  const { known } = yield* knownVersion(path)
  const { before, wanted, saved } = yield* updateNoted(change, known)
  const after = withText(before, saved, named)
  // The model knows the new text only if it knew the old, and nothing reformatted it.
  if (saved === wanted && known === versionOf(before)) yield* record({ _tag: "Saw", path, digest: versionOf(after) })
  const diff = diffBetween(path, before, after)
  const done = before ? `Changed ${path} from line ${diff.line}.` : `Created ${path}.`
  const note = " The editor formatted it on saving, so the text differs from yours. Read it again before you change it."
  return { text: (saved === wanted ? done : done + note) + (named ? encodingNote(after, named) : ""), diff }
})
