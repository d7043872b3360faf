/** One session's log file, open for appending. */
import * as fs from "node:fs"
import { Effect, type Scope, Stream } from "effect"
import { lineSplitter } from "../../domain/lines.ts"
import { LOG_FORMAT } from "../../domain/session/events.ts"
import { Disk } from "../../services/disk.ts"
import { SessionError, type SessionLog, StoreError } from "../../services/session-store.ts"
import { orUndefined, reasonOf, writeAll } from "../system/syscalls.ts"
import { emptyReading, readRecord } from "./log-records.ts"

export const storeError =
  (verb: string, path: string) =>
  (error: unknown): StoreError =>
    new StoreError({ message: `Could not ${verb} ${path}: ${reasonOf(error)}.` })

export const openLog = Effect.fnUntraced(function* (
  sessionId: string,
  path: string,
): Effect.fn.Return<Omit<SessionLog, "report">, StoreError | SessionError, Disk | Scope.Scope> {
  const reading = emptyReading()
  const splitter = lineSplitter(Infinity)
  yield* Stream.runForEach((yield* Disk).chunks(path), (chunk) =>
    Effect.sync(() => splitter.push(Buffer.from(chunk)).forEach((line) => readRecord(reading, String(line)))),
  ).pipe(Effect.mapError(({ message }) => new StoreError({ message })))
  const torn = splitter.end()
  for (const line of torn) readRecord(reading, String(line))
  if (reading.newerFormat !== undefined) {
    const message = `${path} has log format ${reading.newerFormat}, which is newer than this Tandem's (${LOG_FORMAT}). Upgrade Tandem to open it.`
    return yield* new SessionError({ reason: "newer_format", sessionId, message })
  }

  const cannotSave = storeError("save the session to", path)
  let isOpen = true
  const fd = yield* Effect.acquireRelease(
    Effect.try({ try: () => fs.openSync(path, "a"), catch: cannotSave }),
    (opened) =>
      Effect.sync(() => {
        isOpen = false
        fs.closeSync(opened)
      }),
  )
  let size = fs.fstatSync(fd).size
  let synced = size
  /** A torn last record is left as it is, and the next starts on a line of its own. */
  let needsLineEnd = torn.length > 0

  const write = (text: string): void => {
    if (!isOpen) throw new Error("the session is closed")
    const bytes = Buffer.from(needsLineEnd ? `\n${text}` : text)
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

  return {
    events: reading.events,
    lost: reading.lost,
    append: (events, onStored) =>
      Effect.suspend(() => {
        try {
          write(events.map((event) => `${JSON.stringify(event)}\n`).join(""))
        } catch (error) {
          return Effect.fail(cannotSave(error))
        }
        onStored()
        return Effect.void
      }),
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
