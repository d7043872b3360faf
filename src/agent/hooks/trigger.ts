/** What sets hooks off, and the effect that runs them. */
import type { Effect } from "effect"
import type { StoreError } from "../../services/session-store.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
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
