/** Counts what keeps a session open: its front ends, its turns and its visitors from other processes. */
import { Effect, Latch, type Scope } from "effect"

export interface Users {
  /** Adds one, until the returned function is called. It is synchronous, so that it can share a step with a look-up. */
  readonly retain: () => () => void
  /** Adds one until the scope closes. */
  readonly retained: Effect.Effect<unknown, never, Scope.Scope>
  readonly isEmpty: () => boolean
  readonly untilNone: Effect.Effect<void>
  readonly untilSome: Effect.Effect<void>
}

export const makeUsers = (): Users => {
  const [none, some] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  let count = 0
  const retain = (): (() => void) => {
    count++
    none.closeUnsafe()
    some.openUnsafe()
    return () => {
      if (--count > 0) return
      some.closeUnsafe()
      none.openUnsafe()
    }
  }
  return {
    retain,
    retained: Effect.acquireRelease(Effect.sync(retain), (release) => Effect.sync(release)),
    isEmpty: () => count === 0,
    untilNone: none.await,
    untilSome: some.await,
  }
}
