/** A page of the session list, narrowed in ways that a store need know nothing of. Order and cursors are the store's. */
import { Effect, Option, Predicate, Stream } from "effect"
import { listedFolder, worktreeAt } from "../../agent/session/worktree-places.ts"
import { SESSIONS_PER_PAGE } from "../../domain/limits.ts"
import { excerptOf, missingFrom, termsOf } from "../../domain/session/search.ts"
import { inProject } from "../../domain/worktree.ts"
import { Disk } from "../../services/disk.ts"
import type { Host } from "../../services/host.ts"
import {
  type ListQuery,
  type SessionChange,
  type SessionEntry,
  type SessionError,
  type SessionPage,
  SessionStore,
  StoreError,
  unknownSession,
} from "../../services/session-store.ts"
import type { FoundPage, FoundSession, Location, SessionQuery } from "../../services/sessions.ts"

/** Each page is a request to the store, so a search that goes on asks for ever larger ones. */
const GROWTH = 4

/** The store's pages from this one on, each asked for only when it is pulled. */
const pagesFrom = (store: SessionStore["Service"], first: ListQuery): Stream.Stream<SessionPage, StoreError> =>
  Stream.paginate(first, (query) =>
    Effect.map(store.list(query), (page) => {
      const last = page.more ? page.entries.at(-1) : undefined
      const after = last && { id: last.id, updatedMs: last.updatedMs }
      return [[page], after ? Option.some({ ...query, after, limit: query.limit * GROWTH }) : Option.none()]
    }),
  )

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

  const unreadable = new Set<string>()
  const found = yield* pagesFrom(store, { folder, after: query.after, limit: limit + 1 }).pipe(
    Stream.tap((page) => Effect.sync(() => page.unreadable.forEach((path) => unreadable.add(path)))),
    Stream.flatMap(({ entries }) => Stream.fromArray(entries)),
    Stream.mapEffect(match),
    Stream.filter(Predicate.isNotUndefined),
    Stream.take(limit + 1),
    Stream.runCollect,
  )
  const entries = yield* Effect.forEach(found.slice(0, limit), located)
  return { entries, unreadable: [...unreadable], more: found.length > limit }
})

/** For a store that cannot look one session up. */
const listedCwdOf = (store: SessionStore["Service"], id: string): Effect.Effect<string | undefined, StoreError> =>
  pagesFrom(store, { limit: SESSIONS_PER_PAGE }).pipe(
    Stream.flatMap(({ entries }) => Stream.fromArray(entries)),
    Stream.filter((entry) => entry.id === id),
    Stream.runHead,
    Effect.map((entry) => Option.getOrUndefined(entry)?.cwd),
  )

export const locateSession = Effect.fnUntraced(function* (
  id: string,
): Effect.fn.Return<Location, SessionError | StoreError, Disk | Host | SessionStore> {
  const disk = yield* Disk
  const store = yield* SessionStore
  const own = yield* store.cwdOf?.(id) ?? listedCwdOf(store, id)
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
