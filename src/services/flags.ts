import { Context } from "effect"
import type { Mode } from "../domain/session/options.ts"

export interface FlagValues {
  /** `--yes`. */
  readonly yes: boolean
  /** `--model`, for new sessions. */
  readonly model: string | undefined
  /** `--mode`, for new sessions. */
  readonly mode?: Mode
}

/** How a client can run `tandem login`. A program that embeds Tandem has no such command. */
export const LoginCommand: Context.Reference<ReadonlyArray<string>> = Context.Reference<ReadonlyArray<string>>(
  "tandem/LoginCommand",
  { defaultValue: () => [] },
)

/** How this process was started. */
export const Flags: Context.Reference<FlagValues> = Context.Reference<FlagValues>("tandem/Flags", {
  defaultValue: () => ({ yes: false, model: undefined }),
})

/** With `--acp --worktree`, the worktree of each new session that names none. */
export const DefaultWorktree: Context.Reference<string | undefined> = Context.Reference<string | undefined>(
  "tandem/DefaultWorktree",
  { defaultValue: () => undefined },
)
