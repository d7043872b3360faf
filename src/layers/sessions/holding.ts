/** One session that this process holds. Its keeper is a fiber whose scope is the lifetime of the session's lock. */
import { Deferred, Effect, Exit, Scope, Stream } from "effect"
import type { Opening, OpenSession } from "../../agent/session/session.ts"
import { JOB_LINGER_MS } from "../../domain/limits.ts"
import { HeldElsewhere, type Link, SessionLocks } from "../../services/session-locks.ts"
import { SessionStore } from "../../services/session-store.ts"
import type { OpenError } from "../../services/sessions.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { buildSession } from "./session-graph.ts"
import { makeUsers, type Users } from "./users.ts"

/** Time for the answer to a relayed delete to leave before its connection is closed. */
const LAST_ANSWER_MS = 200

export interface Holding {
  /** Claims the lock, opens the session, and keeps both until nothing uses them. It is run once. */
  readonly keeper: Effect.Effect<void, never, AgentServices | SessionLocks | SessionStore>
  readonly ready: Effect.Effect<OpenSession, OpenError | HeldElsewhere>
  readonly users: Users
  /** From then on a new user must wait until it is `gone`, and hold the session afresh. */
  readonly isClosing: () => boolean
  readonly gone: Effect.Effect<void>
  /** Ends the session's turns and servers, and then runs `remove`. The lock is kept until then, so nobody can take over. */
  readonly closeFor: <E>(remove: Effect.Effect<void, E>) => Effect.Effect<void, E>
}

export interface HoldingOptions extends Omit<Opening, "retain"> {
  /** Serves a connection from another process. */
  readonly serve: (link: Link) => Effect.Effect<void, never, Scope.Scope>
  /** Called just before it is `gone`. */
  readonly forget: () => void
}

/** It is synchronous, so that finding no holding and making one are one step. */
export const makeHolding = ({ serve, forget, ...opening }: HoldingOptions): Holding => {
  const users = makeUsers()
  const ready = Deferred.makeUnsafe<OpenSession, OpenError | HeldElsewhere>()
  const removed = Deferred.makeUnsafe<void>()
  const gone = Deferred.makeUnsafe<void>()
  /** Holds the session's turns, servers and log, so that they can be closed while the lock is kept. */
  const contents = Scope.makeUnsafe()
  let isClosing = false
  const startClosing = Effect.sync(() => void (isClosing = true))
  const letGo = Effect.andThen(Effect.sync(forget), Deferred.succeed(gone, undefined))

  /** A background job keeps an unwatched session open for a while, since a phone that sleeps comes back. */
  const untilIdle = Effect.fnUntraced(function* (session: OpenSession) {
    const isArchived = Effect.orElseSucceed((yield* SessionStore).isArchived(opening.id), () => false)
    do {
      yield* users.untilNone
      if (session.hasRunningJobs() && !(yield* isArchived))
        yield* Effect.timeoutOrElse(users.untilSome, {
          duration: JOB_LINGER_MS,
          orElse: () => session.stopJobs("Killed at the time limit for a session that nobody has open."),
        })
    } while (!users.isEmpty())
    isClosing = true
  })
  const receive = (link: Link): Effect.Effect<unknown> =>
    Effect.forkChild(Effect.scoped(Effect.andThen(users.retained, serve(link))))

  const keeper = Effect.gen(function* () {
    const { visitors = Stream.empty, lost = Effect.never } = yield* (yield* SessionLocks).claim(opening.id)
    yield* Effect.addFinalizer(() => Scope.close(contents, Exit.void))
    const session = yield* Scope.provide(buildSession({ ...opening, retain: users.retain }), contents)
    yield* Deferred.succeed(ready, session)
    yield* Effect.forkScoped(Effect.andThen(Stream.runForEach(visitors, receive), Effect.never))
    yield* Effect.raceAll([
      untilIdle(session),
      lost,
      Effect.andThen(Deferred.await(removed), Effect.sleep(LAST_ANSWER_MS)),
    ])
  }).pipe(
    Effect.ensuring(startClosing),
    Effect.scoped,
    Effect.onError((cause) => Effect.andThen(letGo, Deferred.failCause(ready, cause))),
    Effect.ensuring(letGo),
    Effect.ignore,
  )

  return {
    keeper,
    ready: Deferred.await(ready),
    users,
    isClosing: () => isClosing,
    gone: Deferred.await(gone),
    closeFor: (remove) =>
      startClosing.pipe(
        Effect.andThen(Scope.close(contents, Exit.void)),
        Effect.andThen(remove),
        Effect.ensuring(Effect.andThen(letGo, Deferred.succeed(removed, undefined))),
        Effect.uninterruptible,
      ),
  }
}
