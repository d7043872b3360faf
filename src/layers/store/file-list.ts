/** The list of stored sessions, from the start of each log and the small files beside it. It holds no session. */
import * as fs from "node:fs"
import { join } from "../../domain/path.ts"
import { type Dated, headingOf, listOrder } from "../../domain/session/list.ts"
import type { Host } from "../../services/host.ts"
import type { ListQuery, SessionChange, SessionEntry, SessionPage } from "../../services/session-store.ts"
import { codeOf, namesIn, orUndefined, statOf } from "../system/syscalls.ts"
import { readActivity, readProgress } from "./file-activity.ts"
import { laterHeading, readToTitle } from "./file-heading.ts"
import { folderTag, isSessionId, logFile, movedFolder, sessionsFolder } from "./folders.ts"

export interface SessionList {
  readonly list: (query: ListQuery) => SessionPage
  /** What a list would now show of one session. Undefined for one that is not listed yet. */
  readonly changeOf: (id: string) => SessionChange | undefined
}

export const makeSessionList = (host: Host["Service"]): SessionList => {
  const root = sessionsFolder(host)
  const moved = movedFolder(host)
  const folderOf = (id: string): string => `${root}/${id}`
  const logOf = (id: string): string => logFile(folderOf(id))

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

  return { list, changeOf }
}
