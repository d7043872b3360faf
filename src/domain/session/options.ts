/** What a user can switch during a session. */
import { Schema } from "effect"

export const Mode = Schema.Literals(["default", "acceptEdits", "plan", "bypassPermissions", "auto"])
export type Mode = typeof Mode.Type

/** `default` leaves the choice to the model. */
export const Effort = Schema.Literals(["default", "low", "medium", "high", "xhigh", "max"])
export type Effort = typeof Effort.Type

export const Options = Schema.Struct({ mode: Mode, model: Schema.String, effort: Effort })
export type Options = typeof Options.Type

export interface ModelChoice {
  readonly id: string
  readonly name: string
  readonly provider?: string
}
