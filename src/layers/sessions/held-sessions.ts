/** The sessions that this process holds, by id. Each is held once, however many front ends open it. */
import { Context, Effect, Exit, Layer, Scope, Stream, Tracer } from "effect"
import { serveConnection } from "../../acp/v1/connection.ts"
import { folderOf } from "../../agent/session/current-session.ts"
import { storedJournal } from "../../agent/session/journal.ts"
import type { OpenSession } from "../../agent/session/session.ts"
import { recordTitle } from "../../agent/session/session.ts"
import { type StartingOptions, startingOptions } from "../../agent/session/starting-options.ts"
import { listedFolder } from "../../agent/session/worktree-places.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { RpcCodec } from "../../services/rpc-codec.ts"
import { heldElsewhere, HeldElsewhere, type Link, SessionLocks } from "../../services/session-locks.ts"
import { SessionStore, unknownSession } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import { type OpenError, Sessions, type Setup } from "../../services/sessions.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Transport } from "../../services/transport.ts"
import { snapshotsFolder } from "../undo/folders.ts"
import { findSessions, locateSession, sessionChanges } from "./find-sessions.ts"
import { type Holding, makeHolding } from "./holding.ts"
import { withWorktree } from "./in-worktree.ts"

type Needs = AgentServices | RpcCodec | SessionLocks | SessionStore

const make = Effect.gen(function* () {
  const disk = yield* Disk
  const locks = yield* SessionLocks
  const store = yield* SessionStore
  const services = yield* Effect.context<Needs>()
  const keepers = yield* Scope.fork(yield* Effect.scope, "parallel")
  const holdings = new Map<string, Holding>()

  /** With the layer's services and under no span, since a session outlasts the request that opened it. */
  const inLayer = <A, E>(effect: Effect.Effect<A, E, Needs>): Effect.Effect<A, E> =>
    Effect.updateContext(effect, (caller: Context.Context<never>) =>
      Context.omit(Tracer.ParentSpan)(Context.merge(caller, services)),
    )

  const serve = (link: Link): Effect.Effect<void, never, Scope.Scope> =>
    Effect.flatMap(link, (transport) =>
      serveConnection("relay").pipe(
        Effect.provideService(Transport, transport),
        Effect.provideService(Sessions, sessions),
        inLayer,
      ),
    )

  /** Finds or makes the holding and counts one more user of it, in one step, so that it cannot close in between. */
  const use = (
    id: string,
    setup: Setup,
    fresh: StartingOptions | undefined,
  ): { holding: Holding; isNew: boolean; release: () => void } => {
    const existing = holdings.get(id)
    const forget = (): void => void (holdings.get(id) === holding && holdings.delete(id))
    const holding = existing ?? makeHolding({ id, setup, fresh, serve, forget })
    holdings.set(id, holding)
    return { holding, isNew: !existing, release: holding.users.retain() }
  }

  const acquire = Effect.fnUntraced(function* (
    id: string,
    setup: Setup,
    fresh?: StartingOptions,
  ): Effect.fn.Return<OpenSession, OpenError | HeldElsewhere, Scope.Scope> {
    while (true) {
      const { holding, isNew } = yield* Effect.acquireRelease(
        Effect.tap(
          Effect.sync(() => use(id, setup, fresh)),
          (used) =>
            used.isNew ? Effect.forkIn(inLayer(used.holding.keeper), keepers, { startImmediately: true }) : Effect.void,
        ),
        ({ release }) => Effect.sync(release),
      )
      if (isNew) return yield* holding.ready
      if (!holding.isClosing()) return yield* Effect.tap(holding.ready, (session) => session.addClientSetup(setup))
      yield* holding.gone
    }
  })

  /** Keeps the session open until the scope closes, if it is open here. Otherwise it claims the lock and opens nothing. */
  const useOrClaim = Effect.fnUntraced(function* (id: string) {
    const holding = holdings.get(id)
    if (holding && !holding.isClosing()) {
      yield* holding.users.retained
      const session = yield* Effect.exit(holding.ready)
      if (Exit.isSuccess(session) && !holding.isClosing()) return { holding, session: session.value }
    }
    if (holding) yield* holding.gone
    yield* locks.claim(id)
    return undefined
  })

  const removeStored = Effect.fnUntraced(function* (id: string) {
    yield* store.remove(id)
    if (!store.folderOf) yield* Effect.ignore(disk.removeFolder(yield* inLayer(folderOf(id))), { log: "Warn" })
    // A session that was killed in a turn may have been the last to need its project's copy.
    const { dataDir } = yield* inLayer(Host)
    if ((yield* disk.list(snapshotsFolder(dataDir))).length > 0)
      yield* (yield* Effect.promise(() => import("../undo/shared-store.ts"))).sweepStores(dataDir)
  })

  const sessions: Sessions["Service"] = {
    create: Effect.fnUntraced(function* (asked) {
      const setup = yield* inLayer(withWorktree(asked))
      const options = yield* inLayer(startingOptions(setup.cwd))
      const id = yield* store.create(yield* inLayer(listedFolder(setup.cwd)))
      return yield* Effect.catchTag(acquire(id, setup, options), "HeldElsewhere", (held) => heldElsewhere(id, held))
    }),
    open: Effect.fnUntraced(function* (id, setup, reopen) {
      if (!reopen && (yield* store.isArchived(id))) return yield* unknownSession(id)
      const session = yield* acquire(id, setup)
      // Its last holder may have closed it while the claim was on its way.
      if (yield* store.isArchived(id)) yield* reopen ? store.setArchived(id, false) : unknownSession(id)
      return session
    }),
    fork: Effect.fnUntraced(function* (id, options) {
      const source = yield* acquire(id, { from: "fork", cwd: options.cwd, directories: [], servers: [], warnings: [] })
      return yield* source.fork(options)
    }, Effect.scoped),
    remove: Effect.fnUntraced(function* (id) {
      const held = yield* useOrClaim(id)
      yield* held ? held.holding.closeFor(removeStored(id)) : removeStored(id)
    }, Effect.scoped),
    setTitle: Effect.fnUntraced(function* (id, title) {
      const held = yield* useOrClaim(id)
      if (held) return yield* held.session.setTitle(title)
      const recording = Journal.use((journal) => recordTitle(journal, title))
      yield* inLayer(Effect.provide(recording, storedJournal(id), { local: true }))
    }, Effect.scoped),
    list: (query) => inLayer(findSessions(query)),
    locate: (id) => inLayer(locateSession(id)),
    changes: Stream.provideContext(sessionChanges, services),
  }
  return sessions
})

export const heldSessions: Layer.Layer<Sessions, never, Needs> = Layer.effect(Sessions, make)
