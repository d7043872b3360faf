/** Long synchronous work on the disk, run so that other sessions and a cancel get their turn. */
import { Data, Effect } from "effect"
import { reasonOf } from "./syscalls.ts"

const SLICE_MS = 10

/** A pass over many files could not be finished. The message is a clause that says why. */
export class ScanError extends Data.TaggedError("ScanError")<{ readonly message: string }> {}

export const attempt = <A>(call: () => A): Effect.Effect<A, ScanError> =>
  Effect.try({ try: call, catch: (error) => new ScanError({ message: reasonOf(error) }) })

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
