import { Context } from "effect"

export interface TurnLimitValues {
  /** Requests to a model. */
  readonly maxSteps?: number | undefined
  /** In US dollars. */
  readonly maxCost?: number | undefined
}

/** What each turn may use, from `--max-steps` and `--max-cost` or from its prompt. A turn takes it from its prompter. */
export const TurnLimits: Context.Reference<TurnLimitValues> = Context.Reference<TurnLimitValues>("tandem/TurnLimits", {
  defaultValue: () => ({}),
})
