/** The sessions that this process holds. Each has a keeper: a fiber whose scope is the session's lifetime. */
import { Deferred, Effect, Exit, Latch, Layer, Scope, Stream } from "effect"
import { serveConnection } from "../../acp/v1/connection.ts"
import { type OpenSession, openSession } from "../../agent/session/session.ts"
import { JOB_LINGER_MS } from "../../domain/limits.ts"
import { DEFAULT_OPTIONS, type Options } from "../../domain/session/options.ts"
import { Disk } from "../../services/disk.ts"
import { Flags } from "../../services/flags.ts"
import { Host } from "../../services/host.ts"
import type { Mcp } from "../../services/mcp.ts"
import type { RpcCodec } from "../../services/rpc-codec.ts"
import { type HeldElsewhere, type Link, SessionLocks } from "../../services/session-locks.ts"
import { type SessionError, SessionStore, type StoreError, unknownSession } from "../../services/session-store.ts"
import { type OpenError, type Session, Sessions, type Setup } from "../../services/sessions.ts"
import { Settings } from "../../services/settings.ts"
import type { Snapshots } from "../../services/snapshots.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Transport } from "../../services/transport.ts"

type Needs = AgentServices | Mcp | RpcCodec | SessionLocks | SessionStore | Snapshots

/** Time for the answer to a relayed delete to leave before its connection is closed. */
const FAREWELL_MS = 200

interface Holding {
  readonly ready: Deferred.Deferred<OpenSession, OpenError | HeldElsewhere>
  readonly gone: Deferred.Deferred<void>
  /** Ends the session's turns and servers, and deletes it. The lock is kept until then, so nobody can take over. */
  readonly remove: Effect.Effect<void, SessionError | StoreError>
  readonly retain: () => () => void
  readonly isClosing: () => boolean
}

const make = Effect.gen(function* () {
  const [disk, host, locks, settings, store] = [
    yield* Disk,
    yield* Host,
    yield* SessionLocks,
    yield* Settings,
    yield* SessionStore,
  ]
  const flags = yield* Flags
  const services = yield* Effect.context<Needs>()
  const keepers = yield* Scope.fork(yield* Effect.scope, "parallel")
  const holdings = new Map<string, Holding>()

  const hold = (id: string, setup: Setup, fresh: Options | undefined): readonly [Holding, Effect.Effect<void>] => {
    const [unused, used] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
    /** The session's turns, servers and log, as against its lock. */
    const contents = Scope.makeUnsafe()
    const removed = Deferred.makeUnsafe<void>()
    let users = 0
    let isClosing = false
    const holding: Holding = {
      ready: Deferred.makeUnsafe(),
      gone: Deferred.makeUnsafe(),
      remove: Effect.suspend(() => {
        isClosing = true
        return Scope.close(contents, Exit.void)
      }).pipe(
        Effect.andThen(store.remove(id)),
        Effect.ensuring(Effect.suspend(() => Effect.andThen(letGo, Deferred.succeed(removed, undefined)))),
        Effect.uninterruptible,
      ),
      isClosing: () => isClosing,
      retain: () => {
        users++
        unused.closeUnsafe()
        used.openUnsafe()
        return () => {
          users--
          if (users > 0) return
          used.closeUnsafe()
          unused.openUnsafe()
        }
      },
    }

    const letGo: Effect.Effect<unknown> = Effect.suspend(() => {
      if (holdings.get(id) === holding) holdings.delete(id)
      return Deferred.succeed(holding.gone, undefined)
    })

    /** A background job keeps an unwatched session open for a while, since a phone that sleeps comes back. */
    const untilIdle = Effect.fnUntraced(function* (session: OpenSession) {
      do {
        yield* unused.await
        if (session.hasRunningJobs() && !(yield* store.isArchived(id)))
          yield* Effect.timeoutOption(used.await, JOB_LINGER_MS)
      } while (users > 0)
      isClosing = true
    })
    const receive = (link: Link): Effect.Effect<void, never, Needs> =>
      Effect.gen(function* () {
        yield* retained(holding)
        yield* serveConnection("relay").pipe(
          Effect.provideService(Transport, yield* link),
          Effect.provideService(Sessions, sessions),
        )
      }).pipe(Effect.scoped)

    const keeper = Effect.gen(function* () {
      const visitors = yield* locks.claim(id)
      yield* Effect.addFinalizer(() => Scope.close(contents, Exit.void))
      const session = yield* Scope.provide(openSession({ id, setup, fresh, retain: holding.retain }), contents)
      yield* Deferred.succeed(holding.ready, session)
      yield* Effect.forkScoped(Stream.runForEach(visitors, (link) => Effect.forkChild(receive(link))))
      yield* Effect.race(untilIdle(session), Effect.andThen(Deferred.await(removed), Effect.sleep(FAREWELL_MS)))
    }).pipe(
      Effect.ensuring(Effect.sync(() => (isClosing = true))),
      Effect.scoped,
      Effect.onError((cause) => Effect.andThen(letGo, Deferred.failCause(holding.ready, cause))),
      Effect.ensuring(letGo),
      Effect.ignore,
      Effect.provideContext(services),
    )
    holdings.set(id, holding)
    return [holding, Effect.asVoid(Effect.forkIn(keeper, keepers, { startImmediately: true }))]
  }

  const retained = (holding: Holding): Effect.Effect<unknown, never, Scope.Scope> =>
    Effect.acquireRelease(Effect.sync(holding.retain), (release) => Effect.sync(release))

  const acquire = Effect.fnUntraced(function* (
    id: string,
    setup: Setup,
    fresh?: Options,
  ): Effect.fn.Return<Session, OpenError | HeldElsewhere, Scope.Scope> {
    while (true) {
      const { holding, start } = yield* Effect.acquireRelease(
        Effect.sync(() => {
          const existing = holdings.get(id)
          const [found, begin] = existing ? [existing, undefined] : hold(id, setup, fresh)
          return { holding: found, start: begin, release: found.retain() }
        }).pipe(Effect.tap(({ start: begin }) => begin ?? Effect.void)),
        ({ release }) => Effect.sync(release),
      )
      if (start) return yield* Deferred.await(holding.ready)
      if (!holding.isClosing())
        return yield* Effect.tap(Deferred.await(holding.ready), (session) => session.addClientSetup(setup))
      yield* Deferred.await(holding.gone)
    }
  })

  const sessions: Sessions["Service"] = {
    create: Effect.fnUntraced(function* (setup) {
      const configured = yield* settings.load(setup.cwd)
      const id = yield* store.create(yield* disk.realPath(setup.cwd))
      return yield* acquire(id, setup, {
        mode: flags.yes ? "bypassPermissions" : "default",
        model: flags.model || host.env.ANTHROPIC_MODEL || configured.model || DEFAULT_OPTIONS.model,
        effort: configured.effort ?? DEFAULT_OPTIONS.effort,
      }).pipe(Effect.catchTag("HeldElsewhere", Effect.die))
    }),
    open: Effect.fnUntraced(function* (id, setup, reopen) {
      const isArchived = yield* store.isArchived(id)
      if (isArchived && !reopen) return yield* unknownSession(id)
      const session = yield* acquire(id, setup)
      if (isArchived) yield* store.setArchived(id, false)
      return session
    }),
    remove: Effect.fnUntraced(function* (id) {
      const holding = holdings.get(id)
      if (holding && !holding.isClosing()) {
        yield* retained(holding)
        const isReady = Exit.isSuccess(yield* Effect.exit(Deferred.await(holding.ready)))
        if (isReady && !holding.isClosing()) return yield* holding.remove
      }
      if (holding) yield* Deferred.await(holding.gone)
      yield* Effect.andThen(locks.claim(id), store.remove(id))
    }, Effect.scoped),
    list: Effect.fnUntraced(function* (query) {
      return yield* store.list({ ...query, folder: query.folder && (yield* disk.realPath(query.folder)) })
    }),
  }
  return sessions
})

export const heldSessions: Layer.Layer<Sessions, never, Needs> = Layer.effect(Sessions, make)
