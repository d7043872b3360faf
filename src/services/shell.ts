import { Context, type Effect } from "effect"
import type { ExitStatus } from "../domain/session/events.ts"
import type { ToolError } from "./tool-error.ts"
import type { Turn } from "./turn.ts"

export interface RunningCommand {
  readonly exit: Effect.Effect<ExitStatus, ToolError>
  /** The last of what it printed since this was last asked, for showing live. */
  readonly latest: Effect.Effect<string>
  /** What it printed since this was last asked, cut to the size of a tool result. */
  readonly collect: Effect.Effect<string>
  readonly kill: Effect.Effect<void>
}

/** Runs command lines in the session's folder. What a command leaves running ends with the session. */
export class Shell extends Context.Service<
  Shell,
  { readonly start: (command: string, callId: string) => Effect.Effect<RunningCommand, ToolError, Turn> }
>()("tandem/Shell") {}
