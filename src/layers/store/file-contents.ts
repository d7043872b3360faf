/** A session's large content, as one file for each digest. A file is never changed, so a copy may be a hard link. */
import * as fs from "node:fs"
import { Effect } from "effect"
import { join } from "../../domain/path.ts"
import { Disk, DiskError } from "../../services/disk.ts"
import { type LogBatch, type SessionLog, StoreError } from "../../services/session-store.ts"
import { statOf } from "../system/syscalls.ts"
import { storeError } from "./file-log.ts"

export interface FileContents extends Pick<SessionLog, "content" | "sync"> {
  readonly add: (contents: LogBatch["contents"]) => Effect.Effect<void, StoreError>
}

const syncFile = (path: string): Effect.Effect<void, StoreError> =>
  Effect.tryPromise({
    try: async () => {
      const file = await fs.promises.open(path)
      await file.datasync().finally(() => file.close())
    },
    catch: storeError("save the session to", path),
  })

export const fileContents = (folder: string, disk: Disk["Service"]): FileContents => {
  const unsynced = new Set<string>()
  const toStoreError = ({ message }: DiskError): StoreError => new StoreError({ message })

  const addOne = Effect.fnUntraced(function* ([name, text]: readonly [string, string]) {
    const path = join(folder, name)
    // A power cut may have left a shorter file.
    if (statOf(path)?.size === Buffer.byteLength(text)) return
    yield* Effect.mapError(disk.writePrivate(path, text), toStoreError)
    unsynced.add(path)
  })

  return {
    add: (contents) => Effect.forEach(contents, addOne, { discard: true }),
    content: (name) =>
      Effect.mapBoth(disk.read(join(folder, name), Infinity), {
        onSuccess: (bytes) => bytes && new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes),
        onFailure: toStoreError,
      }),
    sync: Effect.suspend(() => {
      const paths = [...unsynced]
      if (paths.length === 0) return Effect.void
      return Effect.map(Effect.forEach([...paths, folder], syncFile, { concurrency: 4 }), () =>
        paths.forEach((path) => unsynced.delete(path)),
      )
    }),
  }
}
