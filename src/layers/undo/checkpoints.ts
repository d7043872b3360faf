/** When a turn's changes are looked for and recorded. The code that looks is loaded at a session's first change. */
import { Effect, FiberSet, Layer, Scope, Semaphore } from "effect"
import { UNFINISHED } from "../../domain/undo/changes.ts"
import { Disk } from "../../services/disk.ts"
import { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { Redactor } from "../../services/redactor.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { Warnings } from "../../services/session/warnings.ts"
import { record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { once } from "../once.ts"
import { pendingFile } from "./folders.ts"

/** How long a closing session waits for its last turn's changes. After that its next opening finds them. */
const CLOSING_WAIT_MS = 700

type Needs = CurrentSession | Disk | Git | Host | Journal | Redactor

const make = Effect.gen(function* () {
  const disk = yield* Disk
  const journal = yield* Journal
  const { folder } = yield* CurrentSession
  // The tracker's own scope closes last, since finishing needs it.
  const trackerScope = yield* Scope.fork(yield* Effect.scope)
  const services = yield* Effect.context<Needs>()
  const tracker = yield* once(
    Effect.flatMap(
      Effect.promise(() => import("./change-tracker.ts")),
      ({ makeChangeTracker }) => Effect.provideContext(Scope.provide(makeChangeTracker, trackerScope), services),
    ),
  )
  const beginning = yield* Semaphore.make(1)
  const finishing = yield* FiberSet.make()
  const settled = FiberSet.awaitEmpty(finishing)
  yield* Effect.addFinalizer(() => onRealClock(Effect.interruptible(Effect.timeoutOption(settled, CLOSING_WAIT_MS))))
  /** The id of the turn that has begun to change things. */
  let tracked: string | undefined

  const recordChanges = Effect.fnUntraced(
    function* (turnId: string, late?: true) {
      const { changes, end } = yield* tracker
      yield* journal.append([{ _tag: "Changed", turnId, changes: { ...(yield* changes), late } }])
      yield* end
    },
    Effect.ignore({ log: "Warn" }),
  )

  const finishLostTurn = Effect.gen(function* () {
    const { resume, end } = yield* tracker
    const turnId = yield* resume
    const latest = journal.state().timeline.done?.top
    const isAwaited = turnId !== undefined && latest?.id === turnId && latest.changes.unknown === UNFINISHED.unknown
    if (isAwaited) yield* recordChanges(turnId, true)
    else if (journal.state().turn === undefined) yield* end
  })

  return Checkpoints.of({
    beforeChange: Effect.gen(function* () {
      if (tracked !== undefined) return
      const { turnId, folders } = yield* TurnConfig
      const obstacle = yield* (yield* tracker).begin(turnId, folders.roots)
      tracked = turnId
      yield* record({ _tag: "Changed", changes: UNFINISHED })
      if (obstacle !== undefined)
        yield* (yield* Warnings).once(`/undo will not restore what commands change in this folder, since ${obstacle}.`)
    }).pipe(beginning.withPermits(1)),
    noteWrite: (write) => Effect.flatMap(tracker, ({ noteWrite }) => noteWrite(write)),
    finish: (delayMs) =>
      Effect.suspend(() => {
        const turnId = tracked
        tracked = undefined
        if (turnId === undefined) return Effect.void
        const wait = delayMs > 0 ? onRealClock(Effect.sleep(delayMs)) : Effect.void
        return Effect.asVoid(FiberSet.run(finishing, Effect.andThen(wait, recordChanges(turnId))))
      }),
    finishLostTurn: Effect.gen(function* () {
      if (yield* disk.stat(pendingFile(folder))) yield* FiberSet.run(finishing, finishLostTurn)
    }),
    settled,
  })
})

export const snapshotCheckpoints: Layer.Layer<Checkpoints, never, Needs> = Layer.effect(Checkpoints, make)
