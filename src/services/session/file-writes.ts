import { Context, type Effect } from "effect"
import { Disk } from "../disk.ts"

export interface MendedFile {
  readonly path: string
  /** Where its torn content is now. */
  readonly setAside: string
}

/** Writes to the user's files that are whole even if the process is killed, at the latest once `mend` has run. */
export class FileWrites extends Context.Service<
  FileWrites,
  {
    readonly swap: Disk["Service"]["swap"]
    /** Finishes the writes that a killed process of this session left half done. */
    readonly mend: Effect.Effect<ReadonlyArray<MendedFile>>
  }
>()("tandem/FileWrites") {}
