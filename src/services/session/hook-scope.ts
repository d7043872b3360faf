import { Context, type Effect } from "effect"

/** Where the hooks run that no turn waits for. */
export class HookScope extends Context.Service<
  HookScope,
  {
    /** True the first time only. */
    readonly isStart: Effect.Effect<boolean>
    /** Runs it until it ends or the session closes. */
    readonly fork: <R>(hooks: Effect.Effect<unknown, unknown, R>) => Effect.Effect<void, never, R>
    /** Runs it when the session closes, in place of whatever was given before. */
    readonly atEnd: <R>(hooks: Effect.Effect<unknown, unknown, R>) => Effect.Effect<void, never, R>
  }
>()("tandem/HookScope") {}
