import { Clock, Effect } from "effect"

const real = Clock.Clock.defaultValue()

/** For waits on real processes, which run in real time even while a test's clock stands still. */
export const onRealClock = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Clock.clockWith((clock) => (clock === real ? effect : Effect.provideService(effect, Clock.Clock, real)))
