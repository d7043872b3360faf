/** A folder for each session under the data folder, private to the user. */
import * as fs from "node:fs"
import { Effect, Result, Stream } from "effect"
import { join } from "../../domain/path.ts"
import { uniqueHex } from "../../domain/random.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { type LogBatch, SessionStore, StoreError, unknownSession } from "../../services/session-store.ts"
import { makePrivateFolder, orUndefined } from "../system/syscalls.ts"
import { snapshotsFolder } from "../undo/folders.ts"
import { writeActivity } from "./file-activity.ts"
import { fileContents } from "./file-contents.ts"
import { cwdIn, noteHeading } from "./file-heading.ts"
import { makeSessionList } from "./file-list.ts"
import { openLog, storeError } from "./file-log.ts"
import { saidIn } from "./file-said.ts"
import { folderTag, isSessionId, logFile, movedFolder, sessionsFolder, unpromptedFolder } from "./folders.ts"

/** A write can fail for want of space with this much still free. */
const SPARE_BYTES = 1024 * 1024

/** `hasLost` says that this process held a session, and that another may have taken it over. */
export const makeFileStore = Effect.fnUntraced(function* (
  hasLost: (id: string) => boolean,
): Effect.fn.Return<SessionStore["Service"], never, Disk | Host> {
  const disk = yield* Disk
  const host = yield* Host
  const root = sessionsFolder(host)
  const unprompted = unpromptedFolder(host)
  const { list, changeOf } = makeSessionList(host)
  const snapshots = snapshotsFolder(host.dataDir)
  const folderOf = (id: string): string => `${root}/${id}`
  const logOf = (id: string): string => logFile(folderOf(id))
  const moved = movedFolder(host)
  /** Its folder, even while it waits among the unprompted. */
  const placeOf = (id: string): string => `${fs.existsSync(folderOf(id)) ? root : unprompted}/${id}`

  const archiveMark = (id: string): string => `${placeOf(id)}/archived`

  /** Tells those who watch the sessions to look at this one. */
  const touch = (id: string): void => orUndefined(() => fs.utimesSync(folderOf(id), new Date(), new Date()))

  const requireLock = (id: string): void => {
    if (hasLost(id)) throw new Error("this process no longer holds the session")
  }

  /** On a full disk, undo's copies of projects give way to the log. True if there were any. */
  const makeRoom = ({ records, contents }: LogBatch): boolean => {
    const needed = [...records, ...contents.values()].reduce((sum, text) => sum + Buffer.byteLength(text), SPARE_BYTES)
    const space = orUndefined(() => fs.statfsSync(root))
    if (!space || space.bavail * space.bsize > needed) return false
    return Result.isSuccess(Result.try(() => fs.rmSync(snapshots, { recursive: true })))
  }

  return SessionStore.of({
    folderOf,
    create: (folder) =>
      Effect.flatMap(uniqueHex(16), (random) =>
        Effect.try({
          try: () => {
            const id = random + folderTag(folder)
            makePrivateFolder(folderOf(id))
            fs.writeFileSync(logOf(id), "", { flag: "wx", mode: 0o600 })
            return id
          },
          catch: storeError("create a session in", root),
        }),
      ),
    open: Effect.fnUntraced(function* (id) {
      if (!isSessionId(id) || !fs.existsSync(logOf(id))) return yield* unknownSession(id)
      const log = yield* Effect.provideService(
        openLog(logOf(id), () => requireLock(id)),
        Disk,
        disk,
      )
      const contents = fileContents(join(folderOf(id), "content"), disk)
      // Content comes first, so that no record refers to what is not there.
      const append = ({ records, contents: large, heading }: LogBatch): Effect.Effect<void, StoreError> => {
        const written =
          large.size === 0 ? log.append(records) : Effect.andThen(contents.add(large), log.append(records))
        if (!heading) return written
        return Effect.map(written, () => {
          noteHeading(folderOf(id), heading)
          touch(id)
        })
      }
      return {
        records: log.records,
        append: (batch) =>
          Effect.catchIf(
            append(batch),
            // Content alone is a copy from an older log, which is not worth undo's data.
            () => batch.records.length > 0 && makeRoom(batch),
            () => append(batch),
          ),
        content: contents.content,
        sync: Effect.andThen(contents.sync, log.sync),
        report: (activity, progress) =>
          Effect.sync(() => {
            orUndefined(() => writeActivity(folderOf(id), activity, progress))
            touch(id)
          }),
      }
    }),
    said: (id) => saidIn(logOf(id), fileContents(join(folderOf(id), "content"), disk).content),
    list: (query) => Effect.sync(() => list(query)),
    cwdOf: (id) => Effect.sync(() => (isSessionId(id) ? orUndefined(() => cwdIn(placeOf(id))) : undefined)),
    move: (id, folder) =>
      Effect.mapError(
        disk.writePrivate(join(moved, id), folderTag(folder)),
        ({ message }) => new StoreError({ message }),
      ),
    changes: Stream.unwrap(
      Effect.map(
        Effect.promise(() => import("./file-watch.ts")),
        ({ watchSessions }) => watchSessions(root, changeOf),
      ),
    ),
    // The folder goes out of sight first, so that nobody can claim a session that is half removed.
    remove: (id) =>
      Effect.try({
        try: () => {
          requireLock(id)
          fs.renameSync(folderOf(id), `${folderOf(id)}.removed`)
          fs.rmSync(`${folderOf(id)}.removed`, { recursive: true, force: true })
          fs.rmSync(join(moved, id), { force: true })
        },
        catch: storeError("remove", folderOf(id)),
      }),
    isArchived: (id) => Effect.sync(() => isSessionId(id) && fs.existsSync(archiveMark(id))),
    setArchived: (id, archived) =>
      Effect.try({
        try: () =>
          archived
            ? fs.writeFileSync(archiveMark(id), "", { mode: 0o600 })
            : fs.rmSync(archiveMark(id), { force: true }),
        catch: storeError("write", archiveMark(id)),
      }),
  })
})
