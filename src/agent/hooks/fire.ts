/** The way into the hooks. Where none is configured for an event, it costs one look at a list and loads nothing. */
import { Effect } from "effect"
import type { HookAnswer } from "../../domain/hooks/answer.ts"
import { type Hook, type HookEvent, matches } from "../../domain/hooks/definitions.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { HookEffect, Trigger } from "./trigger.ts"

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
