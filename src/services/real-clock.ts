import { Clock, Effect } from "effect"

/** For waits on real processes, which run in real time even while a test's clock stands still. */
export const onRealClock = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideService(effect, Clock.Clock, Clock.Clock.defaultValue())
