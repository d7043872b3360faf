/** Sessions that last as long as the layer, and that no other process can see or join. */
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { Clock, Context, Effect, Layer, Stream } from "effect"
import { join } from "../../domain/path.ts"
import type { SessionEvent } from "../../domain/session/events.ts"
import { headingOf, listOrder } from "../../domain/session/list.ts"
import { SessionLocks } from "../../services/session-locks.ts"
import { type Activity, SessionStore, unknownSession } from "../../services/session-store.ts"

interface Kept {
  readonly id: string
  readonly folder: string
  readonly events: Array<SessionEvent>
  updatedMs: number
  activity: Activity
  archived: boolean
}

const make = Effect.gen(function* () {
  const sessions = new Map<string, Kept>()
  const scratch = yield* Effect.acquireRelease(
    Effect.sync(() => mkdtempSync(join(tmpdir(), "tandem-"))),
    (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true })),
  )
  const find = (id: string): Effect.Effect<Kept, ReturnType<typeof unknownSession>> =>
    Effect.suspend(() => {
      const kept = sessions.get(id)
      return kept ? Effect.succeed(kept) : Effect.fail(unknownSession(id))
    })
  let created = 0

  const store = SessionStore.of({
    folderOf: (id) => join(scratch, id),
    create: (folder) =>
      Effect.sync(() => {
        const id = `session-${++created}`
        sessions.set(id, { id, folder, events: [], updatedMs: 0, activity: "idle", archived: false })
        return id
      }),
    open: (id) =>
      Effect.map(find(id), (kept) => ({
        events: [...kept.events],
        lost: 0,
        append: (events, onStored) =>
          Effect.map(Clock.currentTimeMillis, (now) => {
            for (const event of events) kept.events.push(event)
            kept.updatedMs = now
            onStored()
          }),
        sync: Effect.void,
        report: (activity) => Effect.sync(() => void (kept.activity = activity)),
      })),
    list: ({ folder, after, limit }) =>
      Effect.sync(() => {
        const entries = listOrder([...sessions.values()], after).flatMap((kept) => {
          const { cwd, title } = headingOf(kept.events)
          const isListed = cwd !== undefined && title !== undefined && (folder ?? kept.folder) === kept.folder
          return isListed ? [{ id: kept.id, cwd, title, updatedMs: kept.updatedMs, activity: kept.activity }] : []
        })
        return { entries: entries.slice(0, limit), unreadable: [], more: entries.length > limit }
      }),
    remove: (id) => Effect.sync(() => void sessions.delete(id)),
    isArchived: (id) => Effect.sync(() => sessions.get(id)?.archived ?? false),
    setArchived: (id, archived) => Effect.ignore(Effect.map(find(id), (kept) => (kept.archived = archived))),
  })
  return Context.make(SessionStore, store).pipe(
    Context.add(SessionLocks, { claim: (id) => Effect.as(find(id), Stream.never) }),
  )
})

export const memoryStore: Layer.Layer<SessionStore | SessionLocks> = Layer.effectContext(make)
