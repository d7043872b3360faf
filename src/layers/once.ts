import { Effect, Fiber, type Scope } from "effect"

/**
 * Runs `effect` when it is first needed and shares the result. It runs in the current scope rather than in the
 * first caller, so a cancelled turn does not leave an interruption cached for all later ones.
 */
export const once = <A, E>(effect: Effect.Effect<A, E>): Effect.Effect<Effect.Effect<A, E>, never, Scope.Scope> =>
  Effect.gen(function* () {
    const fork = yield* Effect.cached(Effect.forkIn(effect, yield* Effect.scope, { startImmediately: true }))
    return Effect.flatMap(Effect.uninterruptible(fork), Fiber.join)
  })
