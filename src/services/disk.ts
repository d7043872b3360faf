import { Context, Data, Effect, type Stream } from "effect"
import { MAX_CONFIG_BYTES } from "../domain/limits.ts"

export class DiskError extends Data.TaggedError("DiskError")<{ readonly message: string }> {}

export interface FileInfo {
  readonly type: "file" | "folder" | "other"
  readonly size: number
  readonly modifiedMs: number
}

/** The disk, with absence as a value. Nothing here can block on a pipe or a device. */
export class Disk extends Context.Service<
  Disk,
  {
    readonly stat: (path: string) => Effect.Effect<FileInfo | undefined>
    /** `path` with every link resolved, even where it, or a link's target, does not exist yet. */
    readonly realPath: (path: string) => Effect.Effect<string>
    /** Undefined if the path is no link. */
    readonly readLink: (path: string) => Effect.Effect<string | undefined>
    /** The sorted names in a folder; none when it cannot be read. */
    readonly list: (folder: string) => Effect.Effect<ReadonlyArray<string>>
    /** The first kilobyte of a regular file: enough to tell its type. */
    readonly peek: (path: string) => Effect.Effect<Uint8Array, DiskError>
    readonly read: (path: string, maxBytes: number) => Effect.Effect<Uint8Array | undefined, DiskError>
    /** A file of any size. Each chunk is valid only until the next is pulled. */
    readonly chunks: (path: string) => Stream.Stream<Uint8Array, DiskError>
    /**
     * Writes only if the file still holds `expected`, and says whether it did. It writes in place, so that
     * links, owner and mode stay, and leaves the old content if it fails.
     */
    readonly swap: (
      path: string,
      expected: Uint8Array | undefined,
      bytes: Uint8Array,
    ) => Effect.Effect<boolean, DiskError>
    /** Fails if a write to `path` is sure to. */
    readonly checkWritable: (path: string) => Effect.Effect<void, DiskError>
    /** Replaces a file in one step with one that only the user can read. */
    readonly writePrivate: (path: string, content: string | Uint8Array) => Effect.Effect<void, DiskError>
    readonly makeFolder: (path: string) => Effect.Effect<void, DiskError>
    readonly remove: (path: string) => Effect.Effect<void, DiskError>
    /** Removes a folder of our own, with all that is in it. */
    readonly removeFolder: (path: string) => Effect.Effect<void, DiskError>
  }
>()("tandem/Disk") {}

/** A small file that a program wrote, as UTF-8. One that is absent is empty. */
export const readText = (
  disk: Disk["Service"],
  path: string,
  maxBytes: number = MAX_CONFIG_BYTES,
): Effect.Effect<string, DiskError> => Effect.map(disk.read(path, maxBytes), (bytes) => new TextDecoder().decode(bytes))

/** The same, where a file that cannot be read is as good as none. */
export const textOrEmpty = (disk: Disk["Service"], path: string, maxBytes?: number): Effect.Effect<string> =>
  Effect.orElseSucceed(readText(disk, path, maxBytes), () => "")

export const exists = (disk: Disk["Service"], path: string): Effect.Effect<boolean> =>
  Effect.map(disk.stat(path), Boolean)
