/** A folder for each session under the data folder, private to the user. */
import * as fs from "node:fs"
import { Effect, Result, Stream } from "effect"
import { digest } from "../../domain/digest.ts"
import { join } from "../../domain/path.ts"
import { randomHex } from "../../domain/random.ts"
import { type Dated, headingOf, listOrder } from "../../domain/session/list.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import {
  type ListQuery,
  type LogBatch,
  type SessionChange,
  type SessionEntry,
  type SessionPage,
  SessionStore,
  StoreError,
  unknownSession,
} from "../../services/session-store.ts"
import { codeOf, makePrivateFolder, namesIn, orUndefined, statOf } from "../system/syscalls.ts"
import { snapshotsFolder } from "../undo/folders.ts"
import { readActivity, readProgress, writeActivity } from "./file-activity.ts"
import { fileContents } from "./file-contents.ts"
import { cwdIn, laterHeading, noteHeading, readToTitle } from "./file-heading.ts"
import { openLog, storeError } from "./file-log.ts"
import { saidIn } from "./file-said.ts"

/** A write can fail for want of space with this much still free. */
const SPARE_BYTES = 1024 * 1024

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
  const unprompted = unpromptedFolder(host)
  const snapshots = snapshotsFolder(host.dataDir)
  const folderOf = (id: string): string => `${root}/${id}`
  const logOf = (id: string): string => `${root}/${id}/log.jsonl`
  /** A file for each session that is no longer in the folder that its id names, with the tag of the folder that it is in. */
  const moved = join(host.dataDir, "moved")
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

  /** `folder` stands in for a first record that is damaged. */
  const entryOf = ({ id, updatedMs }: Dated, folder: string | undefined): SessionEntry | "empty" | "unreadable" => {
    const head = orUndefined(() => readToTitle(logOf(id)))
    if (head === undefined || (head.events.length === 0 && head.lost > 0)) return "unreadable"
    const hasMore = !head.isWhole || head.events.some(({ _tag }) => _tag === "TurnEnded")
    const { cwd = folder, title = hasMore ? "Untitled" : undefined } =
      laterHeading(folderOf(id)) ?? headingOf(head.events)
    if (title === undefined) return "empty"
    return cwd === undefined ? "unreadable" : { id, cwd, title, updatedMs, activity: readActivity(folderOf(id)) }
  }

  /** A log that is there but out of reach is dated by its folder, so that some page reports it. */
  const dateOf = (id: string): ReadonlyArray<Dated> => {
    try {
      return [{ id, updatedMs: fs.statSync(logOf(id)).mtimeMs }]
    } catch (error) {
      return codeOf(error) === "ENOENT" ? [] : [{ id, updatedMs: statOf(folderOf(id))?.mtimeMs ?? 0 }]
    }
  }

  const changeOf = (id: string): SessionChange | undefined => {
    if (!fs.existsSync(folderOf(id))) return { _tag: "Removed", id }
    const [dated] = dateOf(id)
    const entry = dated ? entryOf(dated, undefined) : "empty"
    if (entry === "empty") return undefined
    if (entry === "unreadable") return { _tag: "Unreadable", id, path: logOf(id) }
    const { activity, ...progress } = readProgress(folderOf(id))
    return { _tag: "Listed", entry: { ...entry, activity }, ...progress }
  }

  const isIn = (folder: string): ((id: string) => boolean) => {
    const tag = folderTag(folder)
    const hasMoved = new Set(namesIn(moved))
    return (id) =>
      hasMoved.has(id) ? orUndefined(() => fs.readFileSync(join(moved, id), "utf8")) === tag : id.endsWith(tag)
  }

  /**
   * Putting the sessions in order takes a look at every log, so the page after the latest one goes on in that order. A
   * session that has changed since then has moved to the front, which its reader has passed.
   */
  let next: { readonly key: string; readonly candidates: ReadonlyArray<Dated> } | undefined
  const keyOf = (folder: string | undefined, after: Dated | undefined): string =>
    JSON.stringify([folder, after?.id, after?.updatedMs])

  const inOrder = ({ folder, after }: ListQuery): ReadonlyArray<Dated> | undefined => {
    const ids = orUndefined(() => fs.readdirSync(root))?.filter(isSessionId)
    return ids && listOrder((folder === undefined ? ids : ids.filter(isIn(folder))).flatMap(dateOf), after)
  }

  const list = (query: ListQuery): SessionPage => {
    const { folder, after, limit } = query
    const kept = after && next?.key === keyOf(folder, after) ? next.candidates : undefined
    next = undefined
    const candidates = kept ?? inOrder(query)
    if (candidates === undefined) return { entries: [], unreadable: fs.existsSync(root) ? [root] : [], more: false }
    const entries: Array<SessionEntry> = []
    const unreadable: Array<string> = []
    for (const [index, candidate] of candidates.entries()) {
      if (kept && dateOf(candidate.id)[0]?.updatedMs !== candidate.updatedMs) continue
      const entry = entryOf(candidate, folder)
      if (entry === "empty") continue
      if (entries.length === limit) {
        next = { key: keyOf(folder, entries.at(-1)), candidates: candidates.slice(index) }
        return { entries, unreadable, more: true }
      }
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
        ({ watchSessions }) => watchSessions({ root, isSessionId, read: changeOf }),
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
