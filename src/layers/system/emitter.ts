import { Effect } from "effect"

/** Waits for the first of some events. Its listeners are removed then, or when it is interrupted. */
export const anyOf = (emitter: NodeJS.EventEmitter, events: ReadonlyArray<string>): Effect.Effect<void> =>
  Effect.callback((resume) => {
    const stop = (): void => events.forEach((event) => emitter.off(event, done))
    const done = (): void => {
      stop()
      resume(Effect.void)
    }
    for (const event of events) emitter.on(event, done)
    return Effect.sync(stop)
  })
