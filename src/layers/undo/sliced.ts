/** Long synchronous work on the disk, run so that other sessions and a cancel get their turn. */
import { Data, Effect } from "effect"
import { reasonOf } from "../system/syscalls.ts"

const SLICE_MS = 10

/** No snapshot could be taken or compared. The message is a clause that says why. */
export class SnapshotError extends Data.TaggedError("SnapshotError")<{ readonly message: string }> {}

export const attempt = <A>(call: () => A): Effect.Effect<A, SnapshotError> =>
  Effect.try({ try: call, catch: (error) => new SnapshotError({ message: reasonOf(error) }) })

/** Runs `step` on each item. The items may grow meanwhile. */
export const forEachSliced = Effect.fnUntraced(function* <A>(items: Iterable<A>, step: (item: A) => void) {
  const iterator = items[Symbol.iterator]()
  const slice = (): boolean => {
    for (const until = performance.now() + SLICE_MS; performance.now() < until;) {
      const next = iterator.next()
      if (next.done) return false
      step(next.value)
    }
    return true
  }
  while (yield* attempt(slice)) yield* Effect.yieldNow
})
