/** Lets one session's messages take effect in arrival order, while the read loop and other sessions go on. */
import { Deferred, Effect } from "effect"

/**
 * The call itself joins the queue of `key`. The effect that it returns runs `step` once the earlier steps of that key
 * have ended, and must be run, or the later ones wait for ever.
 */
export type KeyedQueue = <A, E, R>(key: string, step: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

export const makeKeyedQueue = (): KeyedQueue => {
  /** For each key, what completes when its last step has ended. */
  const tails = new Map<string, Deferred.Deferred<void>>()
  return (key, step) => {
    const earlier = tails.get(key)
    const own = Deferred.makeUnsafe<void>()
    tails.set(key, own)
    const wait = earlier ? Deferred.await(earlier) : Effect.void
    const done = Effect.suspend(() => {
      if (tails.get(key) === own) tails.delete(key)
      return Deferred.succeed(own, undefined)
    })
    return Effect.ensuring(Effect.andThen(wait, step), done)
  }
}
