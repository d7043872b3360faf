import { Deferred, Effect } from "effect"

/**
 * Takes a place in the named lane now, and gives an effect that runs `step` when all the earlier ones are done.
 * That effect must be run.
 */
export type KeyedQueue = <A, E, R>(lane: string, step: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

/** Lets one session's messages take effect in arrival order without the read loop, or another session, waiting. */
export const makeKeyedQueue = (): KeyedQueue => {
  const tails = new Map<string, Deferred.Deferred<void>>()
  return (lane, step) => {
    const earlier = tails.get(lane)
    const own = Deferred.makeUnsafe<void>()
    tails.set(lane, own)
    const wait = earlier ? Deferred.await(earlier) : Effect.void
    const done = Effect.suspend(() => {
      if (tails.get(lane) === own) tails.delete(lane)
      return Deferred.succeed(own, undefined)
    })
    return Effect.ensuring(Effect.andThen(wait, step), done)
  }
}
