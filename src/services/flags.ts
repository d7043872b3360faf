import { Context } from "effect"

export interface FlagValues {
  /** `--yes`. */
  readonly yes: boolean
  /** `--model`, for new sessions. */
  readonly model: string | undefined
}

/** How this process was started. */
export const Flags: Context.Reference<FlagValues> = Context.Reference<FlagValues>("tandem/Flags", {
  defaultValue: () => ({ yes: false, model: undefined }),
})
