/** One session's log file, open for appending. A write is one synchronous step, so no kill can come between its parts. */
import * as fs from "node:fs"
import { Effect, Predicate, type Scope, Stream } from "effect"
import { lineSplitter } from "../../domain/lines.ts"
import { Disk } from "../../services/disk.ts"
import { type SessionLog, StoreError } from "../../services/session-store.ts"
import { orUndefined, reasonOf, writeAll } from "../system/syscalls.ts"

export const storeError =
  (verb: string, path: string) =>
  (error: unknown): StoreError =>
    new StoreError({ message: `Could not ${verb} ${path}: ${reasonOf(error)}.` })

export interface FileLog extends Pick<SessionLog, "records" | "sync"> {
  readonly append: (records: ReadonlyArray<string>) => Effect.Effect<void, StoreError>
}

const endsInMidLine = (fd: number, size: number): boolean => {
  const last = Buffer.alloc(1)
  return size > 0 && fs.readSync(fd, last, 0, 1, size - 1) === 1 && last.toString() !== "\n"
}

/** `requireLock` runs in the same step as each write, and stops it by throwing. */
export const openLog = Effect.fnUntraced(function* (
  path: string,
  requireLock: () => void,
): Effect.fn.Return<FileLog, StoreError, Disk | Scope.Scope> {
  const disk = yield* Disk
  const cannotSave = storeError("save the session to", path)
  let isOpen = true
  const fd = yield* Effect.acquireRelease(
    Effect.try({ try: () => fs.openSync(path, "a+"), catch: storeError("open", path) }),
    (opened) =>
      Effect.sync(() => {
        isOpen = false
        fs.closeSync(opened)
      }),
  )
  let size = fs.fstatSync(fd).size
  let synced = size
  /** A torn last record is left as it is, and the next starts on a line of its own. */
  let needsLineEnd = endsInMidLine(fd, size)

  const write = (text: string): void => {
    if (!isOpen) throw new Error("the session is closed")
    const bytes = Buffer.from(needsLineEnd ? `\n${text}` : text)
    requireLock()
    try {
      writeAll(fd, bytes)
    } catch (error) {
      orUndefined(() => fs.ftruncateSync(fd, size))
      // What could not be taken back stays as a torn record.
      const left = fs.fstatSync(fd).size
      needsLineEnd ||= left > size
      size = left
      throw error
    }
    size += bytes.length
    needsLineEnd = false
  }

  const records = Stream.suspend(() => {
    const splitter = lineSplitter(Infinity)
    return disk.chunks(path).pipe(
      Stream.map((chunk) => splitter.push(Buffer.from(chunk))),
      Stream.concat(Stream.sync(splitter.end)),
      Stream.flatMap((lines) => Stream.fromArray(lines.filter(Predicate.isString))),
      Stream.mapError(({ message }) => new StoreError({ message })),
    )
  })

  return {
    records: size === 0 ? Stream.empty : records,
    append: (lines) =>
      lines.length === 0 ? Effect.void : Effect.try({ try: () => write(`${lines.join("\n")}\n`), catch: cannotSave }),
    sync: Effect.uninterruptible(
      Effect.callback((resume) => {
        const upTo = size
        if (synced === upTo || !isOpen) return resume(Effect.void)
        fs.fdatasync(fd, (error) =>
          resume(error ? Effect.fail(cannotSave(error)) : Effect.sync(() => void (synced = upTo))),
        )
      }),
    ),
  }
})
