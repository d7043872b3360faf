import { inspect } from "node:util"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { start, titled } from "../support/store-contract.ts"
import { changed, connect, createDatabase, hostOn } from "./database.ts"

it.live("hosts that start at once create the tables once", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    yield* Effect.replicateEffect(hostOn(url), 8, { concurrency: "unbounded" })
    const sql = yield* connect(url)
    expect(yield* sql`SELECT version FROM tandem_versions`).toEqual([{ version: 1 }])
  }),
)

it.live("tables of a newer version are refused", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    yield* hostOn(url)
    const sql = yield* connect(url)
    yield* sql`INSERT INTO tandem_versions VALUES (2)`
    expect((yield* Effect.flip(hostOn(url))).message).toMatch(/version 2.*Upgrade Tandem/)
  }),
)

it.live("a prefix is only a name, may start with a schema, and keeps its sessions apart", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const sql = yield* connect(url)
    yield* sql`CREATE SCHEMA agent`
    for (const prefix of ["agent.tandem_", `A"; DROP SCHEMA agent; --'$1`, ""]) {
      yield* (yield* start(yield* hostOn(url, { prefix }))).log.append(titled("/project", prefix))
      const { store } = yield* hostOn(url, { prefix })
      expect((yield* store.list({ limit: 10 })).entries).toMatchObject([{ title: prefix }])
    }
    expect(yield* sql`SELECT id FROM agent.tandem_sessions`).toHaveLength(1)
    expect((yield* Effect.flip(hostOn(url, { prefix: "é".repeat(30) }))).message).toMatch(/at most 48 bytes/)
  }),
)

it.live("a role that may not create tables is told so, and can use those that are there", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase()
    const sql = yield* connect(url)
    yield* sql`REVOKE CREATE ON SCHEMA public FROM PUBLIC`
    yield* sql`CREATE ROLE app LOGIN PASSWORD 'dummy'`
    const asApp = hostOn(changed(url, { username: "app", password: "dummy" }))
    expect((yield* Effect.flip(asApp)).message).toContain("permission denied for schema public")

    yield* hostOn(url)
    yield* sql`GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app`
    yield* (yield* start(yield* asApp)).log.append(titled("/project", "Title"))
  }),
)

it.live("a database that cannot keep every character is refused", () =>
  Effect.gen(function* () {
    const url = yield* createDatabase("ENCODING LATIN1 TEMPLATE template0")
    expect((yield* Effect.flip(hostOn(url))).message).toMatch(/UTF8.*LATIN1/)
  }),
)

it.live("an error holds no password", () =>
  Effect.gen(function* () {
    const url = changed(yield* createDatabase(), { password: "wrong-secret" })
    const error = yield* Effect.flip(hostOn(url))
    expect(error.message).toContain("password authentication failed")
    expect(inspect(error, { depth: null })).not.toContain("wrong-secret")
  }),
)
