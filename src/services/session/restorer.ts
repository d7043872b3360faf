import { Context, type Effect } from "effect"
import { type FileChange, type FolderChange, Version } from "../../domain/undo/changes.ts"
import { DiskError } from "../disk.ts"

/** One undo's or redo's work on the disk. It destroys nothing: what it removes or overwrites is set aside first. */
export interface Restoration {
  readonly contentOf: (version: Version) => Effect.Effect<Uint8Array, DiskError>
  /** Whether this machine has the copy that the log names. */
  readonly hasCopy: (version: Version) => boolean
  /** Whether the disk holds that version's content, or no file for undefined. */
  readonly holds: (path: string, version: Version | undefined) => Effect.Effect<boolean>
  /** Whether writing over the file leaves alone every other name that it did not have in that version. */
  readonly mayOverwrite: (path: string, version: Version) => Effect.Effect<boolean>
  /** Makes the change, from a disk that holds its `before` or its `after`. */
  readonly apply: (change: FileChange) => Effect.Effect<void, DiskError>
  /** Sets aside the file on disk, and any text that an editor has in its place, for a write that goes through it. */
  readonly setAside: (path: string, unsaved?: Uint8Array) => Effect.Effect<void, DiskError>
  /** A folder's change takes three steps around those of its files, which need it to exist and to be writable. */
  readonly openFolder: (change: FolderChange) => Effect.Effect<void, DiskError>
  readonly removeFolderIfEmpty: (path: string) => Effect.Effect<void>
  readonly closeFolder: (change: FolderChange) => Effect.Effect<void, DiskError>
  /** The folder with what has been set aside, if anything has. It lasts until the session is deleted. */
  readonly asideFolder: Effect.Effect<string | undefined>
}

export class Restorer extends Context.Service<
  Restorer,
  /** Restorations of one name share their folder. */
  { readonly begin: (name: string) => Effect.Effect<Restoration> }
>()("tandem/Restorer") {}
