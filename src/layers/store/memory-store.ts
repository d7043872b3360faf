/** Sessions that last as long as the layer, and that no other process can see or join. */
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { Clock, Context, Effect, Layer, Stream } from "effect"
import { join } from "../../domain/path.ts"
import { listOrder } from "../../domain/session/list.ts"
import { HeldElsewhere, SessionLocks } from "../../services/session-locks.ts"
import { type Activity, type LogBatch, SessionStore, unknownSession } from "../../services/session-store.ts"

interface Kept {
  readonly id: string
  readonly folder: string
  readonly records: Array<string>
  readonly contents: Map<string, string>
  heading: LogBatch["heading"]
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
        sessions.set(id, {
          id,
          folder,
          records: [],
          contents: new Map(),
          heading: undefined,
          updatedMs: 0,
          activity: "idle",
          archived: false,
        })
        return id
      }),
    open: (id) =>
      Effect.map(find(id), (kept) => ({
        records: Stream.fromArray([...kept.records]),
        append: ({ records, contents, heading }) =>
          Effect.map(Clock.currentTimeMillis, (now) => {
            for (const record of records) kept.records.push(record)
            for (const [digest, text] of contents) kept.contents.set(digest, text)
            kept.heading = heading ?? kept.heading
            kept.updatedMs = now
          }),
        content: (digest) => Effect.sync(() => kept.contents.get(digest)),
        sync: Effect.void,
        report: (activity) => Effect.sync(() => void (kept.activity = activity)),
      })),
    list: ({ folder, after, limit }) =>
      Effect.sync(() => {
        const entries = listOrder([...sessions.values()], after).flatMap((kept) => {
          const { id, heading, updatedMs, activity } = kept
          return heading && (folder ?? kept.folder) === kept.folder ? [{ id, ...heading, updatedMs, activity }] : []
        })
        return { entries: entries.slice(0, limit), unreadable: [], more: entries.length > limit }
      }),
    remove: (id) =>
      Effect.sync(() => {
        if (sessions.delete(id)) rmSync(join(scratch, id), { recursive: true, force: true })
      }),
    isArchived: (id) => Effect.sync(() => sessions.get(id)?.archived ?? false),
    setArchived: (id, archived) => Effect.ignore(Effect.map(find(id), (kept) => (kept.archived = archived))),
  })

  // Several Tandem layers may share this one.
  const held = new Set<string>()
  const take = Effect.fnUntraced(function* (id: string) {
    yield* find(id)
    if (held.has(id)) return yield* new HeldElsewhere({ holder: `pid ${process.pid}` })
    held.add(id)
    return {}
  })
  const locks = SessionLocks.of({
    claim: (id) => Effect.acquireRelease(take(id), () => Effect.sync(() => held.delete(id))),
  })
  return Context.make(SessionStore, store).pipe(Context.add(SessionLocks, locks))
})

export const memoryStore: Layer.Layer<SessionStore | SessionLocks> = Layer.effectContext(make)
