import { Context, Data, type Effect } from "effect"
import type { Encoding } from "../domain/files/encoding.ts"
import type { TurnServices } from "./turn/turn-services.ts"

/** A file could not be read or written. The model reads the message. */
export class FileError extends Data.TaggedError("FileError")<{
  readonly message: string
  /**
   * Whoever holds the file `refused`, or was `silent` and may yet do what it was asked. Either way the file's text is
   * not known. Without this the file itself is at fault.
   */
  readonly holder?: "refused" | "silent"
}> {}

export interface CurrentFile {
  /** With the file's own line ends, and without a byte order mark. */
  readonly text: string
  /** The text differs from the disk's, as an editor's buffer may. */
  readonly unsaved: boolean
  /** How the text is stored. By default UTF-8 with no mark. */
  readonly encoding?: Encoding
  readonly bom?: boolean
}

export interface FileUpdate {
  readonly before: CurrentFile | undefined
  /** The text that the change gave. */
  readonly wanted: string
  /** What the file holds now. An editor that formats on save makes it differ from `wanted`. */
  readonly saved: string
}

/**
 * A file's current text, wherever that is. Paths are absolute, and have passed the permissions. `encoding` is the one
 * that the model named, with the functions to convert it. A workspace that holds text rather than bytes can ignore it.
 */
export class EditorFs extends Context.Service<
  EditorFs,
  {
    /** Undefined for a file that does not exist. */
    readonly read: (
      path: string,
      encoding?: Encoding,
    ) => Effect.Effect<CurrentFile | undefined, FileError, TurnServices>
    /** Reads, changes and writes in one step that no other update of the file can come between. */
    readonly update: (
      path: string,
      change: (current: CurrentFile | undefined) => Effect.Effect<string, FileError>,
      encoding?: Encoding,
    ) => Effect.Effect<FileUpdate, FileError, TurnServices>
    /** Fails if a write to `path` is sure to, so that the user is not asked in vain. */
    readonly checkWritable?: (path: string) => Effect.Effect<void, FileError, TurnServices>
  }
>()("tandem/EditorFs") {}
