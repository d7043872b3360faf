import { Context, type Effect } from "effect"
import { Changes, type FileChange, type Version } from "../../domain/session/changes.ts"
import { DiskError } from "../disk.ts"

/** A write by a file tool. The disk may not show it, since an editor need not save. */
export interface NotedWrite {
  /** With its links resolved. */
  readonly path: string
  readonly before: Uint8Array | undefined
  readonly wasUnsaved: boolean
  readonly after: Uint8Array
}

/** One session's record of what its turns change. */
export class Checkpoints extends Context.Service<
  Checkpoints,
  {
    /** Takes the turn's first snapshot, unless it has one. True if this call took it. It never fails the turn. */
    readonly beforeChange: (roots: ReadonlyArray<string>) => Effect.Effect<boolean>
    readonly noteWrite: (write: NotedWrite) => Effect.Effect<void>
    /** Ends the turn. Undefined if it never came near a change. */
    readonly finish: Effect.Effect<Changes | undefined>
    readonly contentOf: (version: Version) => Effect.Effect<Uint8Array, DiskError>
    /** Whether the disk holds that version, or no file for undefined. */
    readonly holds: (path: string, version: Version | undefined) => Effect.Effect<boolean>
    readonly put: (change: FileChange) => Effect.Effect<void, DiskError>
    readonly removeIfEmpty: (folder: string) => Effect.Effect<void>
  }
>()("tandem/Checkpoints") {}
