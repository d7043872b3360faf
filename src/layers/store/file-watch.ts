/**
 * Follows all sessions with one watch on the folder that they are in. A holder touches its session's folder when a list
 * would show something new, so a streaming reply causes no event, and only a session that has changed is read.
 */
import * as fs from "node:fs"
import { Effect, Queue, Schedule, Stream } from "effect"
import { onRealClock } from "../../services/real-clock.ts"
import type { SessionChange } from "../../services/session-store.ts"
import { makePrivateFolder, namesIn, orUndefined, statOf } from "../system/syscalls.ts"
import { readActivity } from "./file-activity.ts"
import { isSessionId } from "./folders.ts"

/** A process that is killed touches nothing, so the sessions at work are looked at this often. */
const RECHECK_MS = 1000
/** Finds what no event told of: the turns of an earlier release, and all else where the system gives no watch. */
const SWEEP_MS = 15_000
/** Turns go on between slices of a sweep. */
const SWEEP_SLICE = 500

/** `read` gives undefined for a session that is not listed yet. */
export const watchSessions = (
  root: string,
  read: (id: string) => SessionChange | undefined,
): Stream.Stream<ReadonlyArray<SessionChange>> =>
  Stream.unwrap(
    Effect.gen(function* () {
      const suspects = yield* Queue.make<string>()
      const suspect = (id: string): void => void Queue.offerUnsafe(suspects, id)
      /** When each session's folder was last touched. */
      const touched = new Map<string, number | undefined>()
      /** What was last told of each session at work. */
      const atWork = new Map<string, string>()

      const changeOf = (id: string): ReadonlyArray<SessionChange> => {
        const time = statOf(`${root}/${id}`)?.mtimeMs
        if (time === undefined) touched.delete(id)
        else touched.set(id, time)
        const change = read(id)
        const before = atWork.get(id)
        atWork.delete(id)
        if (change?._tag !== "Listed" || change.entry.activity === "idle") return change ? [change] : []
        atWork.set(id, JSON.stringify({ ...change, entry: { ...change.entry, updatedMs: 0 } }))
        return atWork.get(id) === before ? [] : [change]
      }

      /** `look` is given each session that is there or was. */
      const sweep = Effect.fnUntraced(function* (look: (id: string, time: number | undefined) => void) {
        const ids = new Set([...namesIn(root).filter(isSessionId), ...touched.keys()])
        for (const [index, id] of [...ids].entries()) {
          look(id, statOf(`${root}/${id}`)?.mtimeMs)
          if (index % SWEEP_SLICE === SWEEP_SLICE - 1) yield* Effect.yieldNow
        }
      })
      const every = (ms: number, work: Effect.Effect<void>): Effect.Effect<unknown> =>
        onRealClock(Effect.schedule(work, Schedule.spaced(ms)))

      yield* Effect.acquireRelease(
        Effect.sync(() =>
          orUndefined(() => {
            makePrivateFolder(root)
            return fs.watch(root, (_, name) => name && isSessionId(name) && suspect(name)).on("error", () => {})
          }),
        ),
        (watcher) => Effect.sync(() => watcher?.close()),
      )
      const first: Array<SessionChange> = []
      yield* sweep((id, time) => {
        touched.set(id, time)
        if (readActivity(`${root}/${id}`) !== "idle") first.push(...changeOf(id))
      })
      const recheck = Effect.sync(() => [...atWork.keys()].forEach(suspect))
      yield* Effect.forkScoped(every(RECHECK_MS, recheck))
      const findMissed = sweep((id, time) => (time === undefined || time !== touched.get(id)) && suspect(id))
      yield* Effect.forkScoped(every(SWEEP_MS, findMissed))

      const later = Stream.fromEffectRepeat(Queue.takeAll(suspects)).pipe(
        Stream.map((ids) => [...new Set(ids)].flatMap(changeOf)),
        Stream.filter((changes) => changes.length > 0),
      )
      return Stream.concat(Stream.succeed(first), later)
    }),
  )
