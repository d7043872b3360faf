import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schedule, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { postgresStore } from "../../src/api/postgres/index.ts"
import { listSessions, loadSession, startSession } from "../../src/index.ts"
import { testLayer } from "../../src/testing.ts"
import { batch, hold, type Host, start, titled } from "../support/store-contract.ts"
import { clientLayer, connect, createDatabase, hostOn, terminateHolders } from "./database.ts"
import { unreliableNetwork } from "./network.ts"

/** The server announces the end of a lock to nobody. */
const holdOnceFree = (host: Host, id: string) =>
  Effect.retry(hold(host, id), { while: ({ _tag }) => _tag === "HeldElsewhere", schedule: Schedule.spaced(50) })

it.live("a holder whose connection has ended can change nothing, though it has not noticed", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const a = yield* hostOn(url, { holder: "web-1" })
    const b = yield* hostOn(url)
    const [appending, reporting, removing] = yield* Effect.replicateEffect(start(a), 3)
    yield* reporting.log.append(titled("/project", "Title"))
    yield* reporting.log.report("running")
    const refusal = yield* Effect.flip(hold(b, appending.id))
    expect([refusal.holder, refusal.dial]).toEqual(["web-1", undefined])

    yield* terminateHolders(url)
    expect((yield* b.store.list({ limit: 1 })).entries).toMatchObject([{ activity: "idle" }])
    yield* Effect.flip(appending.log.append(batch("1")))
    yield* hold(b, reporting.id)
    yield* reporting.log.report("waiting")
    yield* a.store.setArchived(reporting.id, true)
    yield* Effect.flip(a.store.remove(removing.id))

    expect((yield* hold(b, appending.id)).records).toEqual([])
    expect((yield* b.store.list({ limit: 1 })).entries).toMatchObject([{ activity: "idle" }])
    expect(yield* b.store.isArchived(reporting.id)).toBe(false)
    yield* hold(b, removing.id)
  }),
)

it.live("an idle holder learns of its loss, and its late release frees nobody else's claim", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const a = yield* hostOn(url)
    const b = yield* hostOn(url, { holder: "web-2" })
    const first = yield* start(a)
    yield* terminateHolders(url)
    yield* hold(b, first.id)
    yield* first.claim.lost
    yield* first.release
    expect(yield* Effect.flip(hold(a, first.id))).toMatchObject({ holder: "web-2" })
  }),
)

it.live("a host claims again at once after losing its connection, and its old log stays shut", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const host = yield* hostOn(url, {}, { maxConnections: 2 })
    const old = yield* start(host)
    yield* terminateHolders(url)
    const fresh = yield* hold(host, old.id)
    yield* Effect.flip(old.log.append(batch("1")))
    yield* old.release
    yield* fresh.log.append(batch("2"))
    yield* host.store.remove(fresh.id)
  }),
)

it.live("a holder that is cut off in silence gives up, is taken over from, and works once it is back", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const network = yield* unreliableNetwork(url)
    const a = yield* hostOn(network.url, { takeOverAfter: "4 seconds" })
    const b = yield* hostOn(url)
    const idle = yield* start(a)
    const writing = yield* start(a)
    yield* writing.log.append(batch("1"))

    network.isCut = true
    const error = yield* Effect.flip(Effect.uninterruptible(writing.log.append(batch("2"))))
    expect(error.message).toContain("no answer")
    yield* Effect.all([idle.claim.lost, writing.claim.lost, idle.release, writing.release])
    expect((yield* holdOnceFree(b, writing.id)).records).toEqual(["1"])

    network.isCut = false
    const again = yield* Effect.retry(hold(a, idle.id), { times: 3 })
    yield* again.log.append(batch("3"))
  }),
)

it.live("an append of unknown outcome loses that claim alone", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const network = yield* unreliableNetwork(url)
    const host = yield* hostOn(network.url)
    const other = yield* start(host)
    const { id, log, claim, release } = yield* start(host)

    network.dropsAnswerTo = "unanswered"
    yield* Effect.flip(log.append(batch('"unanswered"')))
    yield* claim.lost
    yield* Effect.flip(log.append(batch('"later"')))
    yield* release

    expect((yield* hold(yield* hostOn(url), id)).records).toEqual(['"unanswered"'])
    yield* other.log.append(batch("1"))
  }),
)

it.live("a release that the database refused is made later", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const sql = yield* connect(url)
    const a = yield* hostOn(url)
    const b = yield* hostOn(url)
    yield* start(a)
    const { id, release } = yield* start(a)
    yield* sql`ALTER TABLE tandem_sessions RENAME TO away`
    yield* release
    yield* sql`ALTER TABLE away RENAME TO tandem_sessions`
    yield* holdOnceFree(b, id)
  }),
)

it.live("a holder keeps no snapshot, blocks no index build, and leaves nothing in the pool", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const sql = yield* connect(url)
    const { release } = yield* start(yield* hostOn(url))
    const open = sql`
      SELECT backend_xid::text, backend_xmin::text FROM pg_stat_activity
      WHERE datname = current_database() AND xact_start IS NOT NULL AND query LIKE 'SET LOCAL%'`
    expect(yield* open).toEqual([{ backend_xid: null, backend_xmin: null }])
    yield* sql`CREATE INDEX CONCURRENTLY ON tandem_sessions (holder)`
    yield* release
    expect(yield* open).toEqual([])
  }),
)

it.live("a turn inside the embedder's transaction is no part of it", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const turn = Effect.flatMap(startSession({ cwd: "/" }), (session) => Stream.runDrain(session.prompt("Go.")))
    const history = yield* Effect.gen(function* () {
      const sql = yield* SqlClient.SqlClient
      const rolledBack = sql.withTransaction(Effect.andThen(Effect.scoped(turn), Effect.fail("roll back")))
      expect(yield* Effect.flip(rolledBack)).toBe("roll back")
      const [{ id }] = yield* Stream.runCollect(listSessions())
      return yield* Stream.runCollect((yield* loadSession(id, { cwd: "/" })).history)
    }).pipe(
      Effect.scoped,
      Effect.provide(Layer.provideMerge(testLayer(["Kept."], { store: postgresStore() }), clientLayer(url))),
    )
    expect(history.at(-1)).toMatchObject({ _tag: "TurnEnded", stop: "end_turn" })
  }),
)
