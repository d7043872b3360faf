import { Context, type Effect } from "effect"
import type { TextFile } from "../domain/files/text-file.ts"
import type { DiskError } from "./disk.ts"
import type { EditorError } from "./front-end.ts"
import type { ToolError } from "./tool-error.ts"
import type { Turn } from "./turn.ts"

export type FileError = ToolError | DiskError | EditorError

export interface CurrentFile extends TextFile {
  /** The text is an editor's, and differs from the disk's. */
  readonly unsaved: boolean
}

export interface Change {
  readonly before: CurrentFile | undefined
  readonly wanted: string
  /** What the file holds now. An editor that formats on save makes it differ from `wanted`. */
  readonly saved: string
}

/** A file's current text, wherever that is. Text has the file's own line ends, whatever an editor made of them. */
export class EditorFs extends Context.Service<
  EditorFs,
  {
    /** Undefined for a file that does not exist. */
    readonly read: (path: string) => Effect.Effect<CurrentFile | undefined, FileError, Turn>
    /** Reads, changes and writes in one step that no other update of the file can come between. */
    readonly update: (
      path: string,
      change: (current: CurrentFile | undefined) => Effect.Effect<string, ToolError>,
    ) => Effect.Effect<Change, FileError, Turn>
  }
>()("tandem/EditorFs") {}
