/** What every `SessionStore` and its `SessionLocks` must do. */
import { expect, it } from "@effect/vitest"
import { Context, Effect, Exit, Layer, Scope, Stream } from "effect"
import { digest } from "../../src/domain/digest.ts"
import { LOG_FORMAT } from "../../src/domain/session/events.ts"
import { type LogBatch, SessionLocks, SessionStore } from "../../src/index.ts"

export interface Host {
  readonly store: SessionStore["Service"]
  readonly locks: SessionLocks["Service"]
}

export const hostOf = <E, R>(layer: Layer.Layer<SessionStore | SessionLocks, E, R>) =>
  Effect.map(Layer.build(Layer.fresh(layer)), (services): Host => ({
    store: Context.get(services, SessionStore),
    locks: Context.get(services, SessionLocks),
  }))

export const batch = (...records: Array<string>): LogBatch => ({ records, contents: new Map() })

/** A store may take the heading from the batch or from its records, so this has both. */
export const titled = (cwd: string, title: string): LogBatch => ({
  ...batch(JSON.stringify({ _tag: "Opened", format: LOG_FORMAT, cwd }), JSON.stringify({ _tag: "Titled", title })),
  heading: { cwd, title },
})

/** Claims and opens a session, until `release` or the end of the scope. */
export const hold = Effect.fnUntraced(function* ({ store, locks }: Host, id: string) {
  const scope = yield* Scope.fork(yield* Effect.scope)
  const release = Scope.close(scope, Exit.void)
  const claim = yield* locks.claim(id).pipe(
    Scope.provide(scope),
    Effect.onError(() => release),
  )
  const log = yield* Scope.provide(store.open(id), scope)
  return { id, claim, log, release, records: yield* Stream.runCollect(log.records) }
})

export const start = (host: Host, folder = "/project") =>
  Effect.flatMap(host.store.create(folder), (id) => hold(host, id))

const listed = (host: Host, folder: string, title: string) =>
  Effect.tap(start(host, folder), ({ log }) => log.append(titled(folder, title)))

/** `twoHosts` gives two users of one empty store. */
export const storeContract = (twoHosts: Effect.Effect<readonly [Host, Host], unknown, Scope.Scope>) => {
  const test = (name: string, body: (a: Host, b: Host) => Generator<Effect.Effect<unknown, unknown, Scope.Scope>>) =>
    it.live(name, () => Effect.flatMap(twoHosts, ([a, b]) => Effect.gen(() => body(a, b))))

  test("the next holder reads every record as it was written, in order", function* (a, b) {
    const odd = [JSON.stringify("\0 \ud800 \n"), '{ "b": 1,  "a": 1.0 }', '"é 😀 \u2028 \uffff {a,b} \\\\ \'"', "null"]
    const many = Array.from({ length: 4500 }, (_, n) => `{"n":${n}}`)
    const first = yield* start(a)
    expect(first.records).toEqual([])
    yield* first.log.append(batch(...odd))
    yield* first.log.append(batch(...many))
    yield* first.log.sync
    yield* first.release

    const second = yield* hold(b, first.id)
    expect(second.records).toEqual([...odd, ...many])
    yield* second.log.append(batch("1"))
    yield* second.release
    expect((yield* hold(a, first.id)).records).toEqual([...odd, ...many, "1"])
  })

  test("content travels with its session, and may be given twice", function* (a, b) {
    const text = "\ufeffa\0b 😀"
    const contents = new Map([[digest(text), text]])
    const first = yield* start(a)
    yield* first.log.append({ records: ["1"], contents })
    yield* first.log.append({ records: ["2"], contents })
    yield* first.release

    const { log } = yield* hold(b, first.id)
    expect(yield* log.content(digest(text))).toBe(text)
    expect(yield* log.content(digest("other"))).toBeUndefined()
    expect(yield* (yield* start(a)).log.content(digest(text))).toBeUndefined()
  })

  test("a record and a content of 18 MB come back whole", function* (a, b) {
    const text = JSON.stringify("😀é€".repeat(2_000_000))
    const first = yield* start(a)
    yield* first.log.append({ records: ["1", text, "2"], contents: new Map([[digest(text), text]]) })
    yield* first.release

    const { records, log } = yield* hold(b, first.id)
    expect(records.map(digest)).toEqual(["1", text, "2"].map(digest))
    expect(digest(yield* log.content(digest(text)))).toBe(digest(text))
  })

  test("a held session is refused to all others with its holder's name, until it is released", function* (a, b) {
    const { id, release } = yield* start(a)
    for (const host of [a, b]) {
      expect(yield* Effect.flip(hold(host, id))).toMatchObject({
        _tag: "HeldElsewhere",
        holder: expect.stringContaining(`pid ${process.pid}`),
      })
    }
    yield* release
    yield* hold(b, id)
  })

  test("of many claims at once, one wins", function* (a, b) {
    const id = yield* a.store.create("/project")
    const claims = [a, b, a, b, a, b].map((host) =>
      Effect.match(hold(host, id), { onSuccess: () => "won", onFailure: ({ _tag }) => _tag }),
    )
    const outcomes = yield* Effect.all(claims, { concurrency: "unbounded" })
    expect(outcomes.toSorted()).toEqual([...Array(5).fill("HeldElsewhere"), "won"])
  })

  test("an id that it did not give is unknown", function* ({ store, locks }) {
    const lookalike = (yield* store.create("/project")).replace(/\d/g, (digit) => String((Number(digit) + 1) % 10))
    for (const id of [lookalike, "", "../..", "a\0b", "'; --"]) {
      expect(yield* Effect.flip(locks.claim(id))).toMatchObject({ reason: "unknown_session" })
      expect(yield* Effect.flip(store.open(id))).toMatchObject({ reason: "unknown_session" })
      expect(yield* store.isArchived(id)).toBe(false)
    }
  })

  test("a session is listed once it has a heading, under its own folder", function* (a, b) {
    yield* start(a, "/one")
    const { id, log } = yield* listed(a, "/one", "A \0 title 😀")
    yield* log.append(batch('{"_tag":"Text","text":"Hi."}'))
    yield* listed(a, "/two", "Other")

    expect(yield* b.store.list({ folder: "/one", limit: 10 })).toEqual({
      entries: [{ id, cwd: "/one", title: "A \0 title 😀", updatedMs: expect.any(Number), activity: "idle" }],
      unreadable: [],
      more: false,
    })
    expect((yield* b.store.list({ limit: 10 })).entries).toHaveLength(2)
  })

  test("pages run from the newest and then by id, and each entry fits a cursor", function* (a, b) {
    yield* Effect.forEach(Array(12).keys(), (n) => listed(a, "/project", `Session ${n}`), { concurrency: "unbounded" })
    const { entries } = yield* b.store.list({ limit: 12 })
    expect(entries).toHaveLength(12)
    expect(entries).toEqual(entries.toSorted((x, y) => y.updatedMs - x.updatedMs || (x.id < y.id ? -1 : 1)))

    for (const [index, after] of entries.entries()) {
      expect(`${after.updatedMs}/${after.id}`).toMatch(/^\d+(\.\d+)?\/[\w-]+$/)
      expect(yield* b.store.list({ after, limit: 2 })).toMatchObject({
        entries: entries.slice(index + 1, index + 3),
        more: index + 3 < entries.length,
      })
    }
    const [newest] = entries
    expect((yield* b.store.list({ after: { ...newest, id: "-" }, limit: 1 })).entries).toEqual([newest])
  })

  test("a page leaves out a session that was removed after the page before it", function* (a, b) {
    yield* Effect.forEach(Array(3).keys(), (n) => listed(a, "/project", `Session ${n}`))
    const [first, second, third] = (yield* b.store.list({ limit: 3 })).entries
    yield* b.store.list({ limit: 1 })
    yield* a.store.remove(second.id)
    expect(yield* b.store.list({ after: first, limit: 1 })).toEqual({ entries: [third], unreadable: [], more: false })
  })

  test("lists show what the holder reports", function* (a, b) {
    const { log } = yield* listed(a, "/project", "Title")
    for (const activity of ["running", "waiting", "idle"] as const) {
      yield* log.report(activity)
      expect((yield* b.store.list({ limit: 1 })).entries).toMatchObject([{ activity }])
    }
  })

  test("a session stays archived until it is brought back", function* (a, b) {
    const { id, release } = yield* start(a)
    expect(yield* b.store.isArchived(id)).toBe(false)
    yield* a.store.setArchived(id, true)
    yield* release
    expect(yield* b.store.isArchived(id)).toBe(true)
    yield* b.store.setArchived(id, false)
    expect(yield* a.store.isArchived(id)).toBe(false)
  })

  test("a removed session is unknown, and the others stay", function* (a, b) {
    const kept = yield* listed(a, "/project", "Kept")
    const { id, release } = yield* listed(a, "/project", "Removed")
    yield* a.store.remove(id)
    expect(yield* Effect.flip(hold(b, id))).toMatchObject({ reason: "unknown_session" })
    yield* release
    expect((yield* b.store.list({ limit: 10 })).entries).toMatchObject([{ id: kept.id }])
  })
}
