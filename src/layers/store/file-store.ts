/** A folder for each session under the data folder, private to the user. */
import * as fs from "node:fs"
import { Effect, Result } from "effect"
import { digest } from "../../domain/digest.ts"
import { join } from "../../domain/path.ts"
import { randomHex } from "../../domain/random.ts"
import { type Dated, headingOf, listOrder } from "../../domain/session/list.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import {
  type Activity,
  type ListQuery,
  type LogBatch,
  type SessionEntry,
  type SessionPage,
  SessionStore,
  StoreError,
  unknownSession,
} from "../../services/session-store.ts"
import { signal } from "../system/platform.ts"
import { codeOf, makePrivateFolder, orUndefined, statOf, withFile } from "../system/syscalls.ts"
import { snapshotsFolder } from "../undo/folders.ts"
import { fileContents } from "./file-contents.ts"
import { laterHeading, noteHeading, readToTitle } from "./file-heading.ts"
import { openLog, storeError } from "./file-log.ts"
import { saidIn } from "./file-said.ts"

/** A write can fail for want of space with this much still free. */
const SPARE_BYTES = 1024 * 1024

/** Without truncating, which makes ext4 flush the file and costs more than all else around a question. */
const OVERWRITE = fs.constants.O_WRONLY | fs.constants.O_CREAT

/** An id ends in a hash of its session's folder, so that listing by folder opens no other folder's logs. */
const folderTag = (folder: string): string => digest(folder).slice(0, 8)
export const isSessionId = (id: string): boolean => /^[0-9a-f]{24}$/.test(id)

export const sessionsFolder = ({ dataDir }: Host["Service"]): string => join(dataDir, "sessions")

/** Where sessions that never had a prompt wait while nobody holds them. */
export const unpromptedFolder = ({ dataDir }: Host["Service"]): string => join(dataDir, "unprompted")

/** `hasLost` says that this process held a session, and that another may have taken it over. */
export const makeFileStore = Effect.fnUntraced(function* (
  hasLost: (id: string) => boolean,
): Effect.fn.Return<SessionStore["Service"], never, Disk | Host> {
  const disk = yield* Disk
  const host = yield* Host
  const root = sessionsFolder(host)
  const shelf = unpromptedFolder(host)
  const snapshots = snapshotsFolder(host.dataDir)
  const folderOf = (id: string): string => `${root}/${id}`
  const logOf = (id: string): string => `${root}/${id}/log.jsonl`
  const archiveMark = (id: string): string => `${fs.existsSync(folderOf(id)) ? root : shelf}/${id}/archived`
  const activityMark = (id: string): string => `${root}/${id}/activity`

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

  const activityOf = (id: string): Activity => {
    const mark = fs.existsSync(activityMark(id))
      ? orUndefined(() => fs.readFileSync(activityMark(id), "utf8"))
      : undefined
    const [activity, pid] = mark?.split(" ") ?? []
    return (activity === "running" || activity === "waiting") && signal(Number(pid), 0) ? activity : "idle"
  }

  /** `folder` stands in for a first record that is damaged. */
  const entryOf = ({ id, updatedMs }: Dated, folder: string | undefined): SessionEntry | "empty" | "unreadable" => {
    const head = orUndefined(() => readToTitle(logOf(id)))
    if (head === undefined || (head.events.length === 0 && head.lost > 0)) return "unreadable"
    const hasMore = !head.isWhole || head.events.some(({ _tag }) => _tag === "TurnEnded")
    const { cwd = folder, title = hasMore ? "Untitled" : undefined } =
      laterHeading(folderOf(id)) ?? headingOf(head.events)
    if (title === undefined) return "empty"
    return cwd === undefined ? "unreadable" : { id, cwd, title, updatedMs, activity: activityOf(id) }
  }

  /** A log that is there but out of reach is dated by its folder, so that some page reports it. */
  const dateOf = (id: string): ReadonlyArray<Dated> => {
    try {
      return [{ id, updatedMs: fs.statSync(logOf(id)).mtimeMs }]
    } catch (error) {
      return codeOf(error) === "ENOENT" ? [] : [{ id, updatedMs: statOf(folderOf(id))?.mtimeMs ?? 0 }]
    }
  }

  const list = ({ folder, after, limit }: ListQuery): SessionPage => {
    const tag = folder === undefined ? "" : folderTag(folder)
    const ids = orUndefined(() => fs.readdirSync(root))
    if (ids === undefined) return { entries: [], unreadable: fs.existsSync(root) ? [root] : [], more: false }
    const dated = ids.filter((id) => id.endsWith(tag) && isSessionId(id)).flatMap(dateOf)
    const entries: Array<SessionEntry> = []
    const unreadable: Array<string> = []
    for (const candidate of listOrder(dated, after)) {
      const entry = entryOf(candidate, folder)
      if (entry === "empty") continue
      if (entries.length === limit) return { entries, unreadable, more: true }
      if (entry === "unreadable") unreadable.push(logOf(candidate.id))
      else entries.push(entry)
    }
    return { entries, unreadable, more: false }
  }

  return SessionStore.of({
    folderOf,
    create: (folder) =>
      Effect.flatMap(randomHex(16), (random) =>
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
      const report = (activity: Activity): void =>
        activity === "idle"
          ? fs.unlinkSync(activityMark(id))
          : withFile(
              activityMark(id),
              OVERWRITE,
              (fd) => void fs.writeSync(fd, `${activity} ${process.pid}`.padEnd(20)),
              0o600,
            )
      // Content comes first, so that no record refers to what is not there.
      const append = ({ records, contents: large, heading }: LogBatch): Effect.Effect<void, StoreError> => {
        const written =
          large.size === 0 ? log.append(records) : Effect.andThen(contents.add(large), log.append(records))
        return heading ? Effect.map(written, () => noteHeading(folderOf(id), heading)) : written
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
        report: (activity) => Effect.sync(() => orUndefined(() => report(activity))),
      }
    }),
    said: (id) => saidIn(logOf(id), fileContents(join(folderOf(id), "content"), disk).content),
    list: (query) => Effect.sync(() => list(query)),
    // The folder goes out of sight first, so that nobody can claim a session that is half removed.
    remove: (id) =>
      Effect.try({
        try: () => {
          requireLock(id)
          fs.renameSync(folderOf(id), `${folderOf(id)}.removed`)
          fs.rmSync(`${folderOf(id)}.removed`, { recursive: true, force: true })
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
