/** A page of the session list, narrowed in ways that a store need know nothing of. Order and cursors are the store's. */
import { Effect, Stream } from "effect"
import { listedFolder, worktreeAt } from "../../agent/session/worktree-places.ts"
import { excerptOf, missingFrom, termsOf } from "../../domain/session/search.ts"
import { inProject } from "../../domain/worktree.ts"
import { Disk } from "../../services/disk.ts"
import type { Host } from "../../services/host.ts"
import {
  type SessionChange,
  type SessionEntry,
  type SessionError,
  SessionStore,
  StoreError,
  unknownSession,
} from "../../services/session-store.ts"
import type { FoundPage, FoundSession, Location, SessionQuery } from "../../services/sessions.ts"

/** Each page costs the file store a look at every session, so a search that goes on asks for ever larger ones. */
const GROWTH = 4

const located = Effect.fnUntraced(function* (entry: SessionEntry): Effect.fn.Return<FoundSession, never, Disk | Host> {
  const worktree = yield* worktreeAt(entry.cwd)
  return worktree ? { ...entry, cwd: inProject(yield* (yield* Disk).realPath(entry.cwd), worktree), worktree } : entry
})

export const findSessions = Effect.fnUntraced(function* ({
  words = "",
  idPrefix = "",
  limit,
  ...query
}: SessionQuery): Effect.fn.Return<FoundPage, StoreError, Disk | Host | SessionStore> {
  const store = yield* SessionStore
  const folder = query.folder && (yield* listedFolder(query.folder))
  // From inside a worktree, only its own sessions are wanted.
  const name = query.worktree ?? (query.folder ? (yield* worktreeAt(query.folder))?.name : undefined)
  const terms = termsOf(words)
  if (terms.length === 0 && idPrefix === "" && name === undefined) {
    const page = yield* store.list({ folder, after: query.after, limit })
    return { ...page, entries: yield* Effect.forEach(page.entries, located) }
  }

  const match = Effect.fnUntraced(function* (
    entry: SessionEntry,
  ): Effect.fn.Return<FoundSession | undefined, StoreError, Disk | Host> {
    if (!entry.id.startsWith(idPrefix)) return undefined
    if (name !== undefined && (yield* worktreeAt(entry.cwd))?.name !== name) return undefined
    const wanted = missingFrom([entry.title], terms)
    const [first] = wanted
    if (first === undefined) return entry
    // Turns of other sessions go on meanwhile.
    yield* Effect.yieldNow
    const said = store.said ? yield* store.said(entry.id) : []
    return missingFrom(said, wanted).length === 0 ? { ...entry, excerpt: excerptOf(said, first) } : undefined
  })

  const entries: Array<FoundSession> = []
  const unreadable = new Set<string>()
  let { after } = query
  for (let size = limit + 1; ; size *= GROWTH) {
    const page = yield* store.list({ folder, after, limit: size })
    for (const path of page.unreadable) unreadable.add(path)
    for (const entry of page.entries) {
      const found = yield* match(entry)
      if (found && entries.length === limit) return { entries, unreadable: [...unreadable], more: true }
      if (found) entries.push(yield* located(found))
    }
    const last = page.entries.at(-1)
    if (!page.more || !last) return { entries, unreadable: [...unreadable], more: false }
    after = { id: last.id, updatedMs: last.updatedMs }
  }
})

export const locateSession = Effect.fnUntraced(function* (
  id: string,
): Effect.fn.Return<Location, SessionError | StoreError, Disk | Host | SessionStore> {
  const disk = yield* Disk
  const store = yield* SessionStore
  const own = store.cwdOf
    ? yield* store.cwdOf(id)
    : (yield* findSessions({ idPrefix: id, limit: 1 })).entries.find((entry) => entry.id === id)?.cwd
  if (own === undefined) return yield* unknownSession(id)
  // A session in a worktree is opened from its project, which makes the worktree again if it has been removed.
  for (const cwd of (yield* worktreeAt(own)) ? [yield* listedFolder(own), own] : [own])
    if ((yield* disk.stat(cwd))?.type === "folder") return { cwd, exists: true }
  return { cwd: own, exists: false }
})

const locatedChange = (change: SessionChange): Effect.Effect<SessionChange<FoundSession>, never, Disk | Host> =>
  change._tag === "Listed"
    ? Effect.map(located(change.entry), (entry) => ({ ...change, entry }))
    : Effect.succeed(change)

export const sessionChanges: Stream.Stream<
  ReadonlyArray<SessionChange<FoundSession>>,
  StoreError,
  Disk | Host | SessionStore
> = Stream.unwrap(
  SessionStore.useSync(
    ({ changes }) => changes ?? Stream.fail(new StoreError({ message: "This store of sessions cannot be watched." })),
  ),
).pipe(Stream.mapEffect((changes) => Effect.forEach(changes, locatedChange)))
