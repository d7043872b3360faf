import { Context, type Effect } from "effect"
import type { ExitStatus } from "../../domain/session/events.ts"
import { ToolError } from "../tool-error.ts"
import { Conversation } from "../turn/conversation.ts"
import { TurnConfig } from "../turn/turn-config.ts"

export interface ShellCommand {
  readonly line: string
  /** Of the call that runs it. */
  readonly id: string
  /** The most that a result may hold. */
  readonly maxChars: number
}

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
  {
    readonly start: (command: ShellCommand) => Effect.Effect<RunningCommand, ToolError, Conversation | TurnConfig>
    /** When this turn started its first command, by the clock that files are dated by. */
    readonly firstStartMs: Effect.Effect<number | undefined, never, TurnConfig>
  }
>()("tandem/Shell") {}
