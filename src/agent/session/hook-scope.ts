/** Hooks that no turn waits for end with the session, and its last ones get only a moment. */
import { Effect, Layer, Ref } from "effect"
import { SESSION_END_HOOK_MS } from "../../domain/limits.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { HookScope } from "../../services/session/hook-scope.ts"
import { Shell } from "../../services/session/shell.ts"

const make = Effect.gen(function* () {
  // Required so that it is released later: the last hooks need it.
  yield* Shell
  const scope = yield* Effect.scope
  const isStart = yield* Ref.make(true)
  let last: Effect.Effect<unknown, unknown> | undefined
  yield* Effect.addFinalizer(() =>
    last
      ? last.pipe(Effect.interruptible, Effect.timeout(SESSION_END_HOOK_MS), onRealClock, Effect.ignore)
      : Effect.void,
  )
  return HookScope.of({
    isStart: Ref.getAndSet(isStart, false),
    fork: (hooks) => Effect.asVoid(Effect.forkIn(Effect.ignore(hooks), scope)),
    atEnd: <R>(hooks: Effect.Effect<unknown, unknown, R>) =>
      Effect.map(Effect.context<R>(), (context) => void (last = Effect.provideContext(hooks, context))),
  })
})

export const hookScope: Layer.Layer<HookScope, never, Shell> = Layer.effect(HookScope, make)
