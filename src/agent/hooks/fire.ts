/** The way into the hooks. Where none is configured for an event, it costs one look at a list and loads nothing. */
import { Effect } from "effect"
import type { HookAnswer } from "../../domain/hooks/answer.ts"
import { type Hook, type HookEvent, matches } from "../../domain/hooks/definitions.ts"
import type { StoreError } from "../../services/session-store.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"

export type HookEffect<A, E = never> = Effect.Effect<A, E | StoreError, AgentServices | TurnServices>

export interface Trigger {
  /** The event's own fields in what a hook reads. */
  readonly fields: Readonly<Record<string, unknown>>
  /**
   * `shown` hooks get a card while they run. `quiet` ones get one only if they have something to say. Those that run
   * `aside` belong to no turn, so they ask nothing, and only a failure is shown.
   */
  readonly manner: "shown" | "quiet" | "aside"
}

/** `names` are what a matcher is held against. Without them, matchers do not count. */
export const hooksFor = (
  event: HookEvent,
  names?: ReadonlyArray<string>,
): Effect.Effect<ReadonlyArray<Hook>, never, TurnConfig> =>
  TurnConfig.useSync(({ settings }) =>
    settings.hooks.filter((hook) => hook.event === event && (!names || matches(hook.matcher, names))),
  )

const runner = Effect.promise(() => import("./run.ts"))

/** Runs them side by side. */
export const fire = (hooks: ReadonlyArray<Hook>, trigger: Trigger): HookEffect<HookAnswer> =>
  hooks.length === 0 ? Effect.succeed({}) : Effect.flatMap(runner, ({ runHooks }) => runHooks(hooks, trigger))
