import { Context, type Effect } from "effect"
import type { Printed } from "../../domain/hooks/answer.ts"
import type { PlaceNeed } from "../../domain/permissions/rules.ts"
import type { ExitStatus } from "../../domain/session/events.ts"
import { ToolError } from "../tool-error.ts"
import { Conversation } from "../turn/conversation.ts"
import { TurnConfig } from "../turn/turn-config.ts"
import type { Permissions } from "./permissions.ts"

export interface ShellCommand {
  readonly line: string
  /** Of the call that runs it. */
  readonly id: string
  /** The most that a result may hold. */
  readonly maxChars: number
  /** As it was authorised. Without one it runs as the settings say. */
  readonly place: PlaceNeed | undefined
  /** Its stdin stays open. */
  readonly takesInput: boolean
}

export interface RunningCommand {
  readonly exit: Effect.Effect<ExitStatus, ToolError>
  /** The last of what it printed since this was last asked, for showing live. */
  readonly latest: Effect.Effect<string>
  /** What it printed since this was last asked, cut to the size of a tool result. */
  readonly collect: Effect.Effect<string>
  /** Waits until it has printed `text`, or anything if that is empty: since the last `collect`, or from now on. */
  readonly printed: (text: string, among: "unread" | "new") => Effect.Effect<void>
  /** Writes to its stdin, and with `isLast` closes that. Absent in an editor's terminal. */
  readonly type: ((text: string, isLast: boolean) => Effect.Effect<void, never, TurnConfig>) | undefined
  readonly kill: Effect.Effect<void>
}

/**
 * A front end that provides this set finds in it an effect for each command that may still run. That leaves the command
 * running past the agent's exit, if it can, and gives what to tell the user.
 */
export const CommandKeepers: Context.Reference<Set<Effect.Effect<string | undefined>> | undefined> = Context.Reference<
  Set<Effect.Effect<string | undefined>> | undefined
>("tandem/CommandKeepers", { defaultValue: () => undefined })

/** Runs command lines in the session's folder. What a command leaves running ends with the session. */
export class Shell extends Context.Service<
  Shell,
  {
    readonly start: (
      command: ShellCommand,
    ) => Effect.Effect<RunningCommand, ToolError, Conversation | Permissions | TurnConfig>
    /** Runs a line to its end, with `input` on its stdin, and never in an editor's terminal. Interrupting it kills it. */
    readonly pipe: (command: {
      readonly line: string
      readonly input: string
      readonly sandboxed: boolean
    }) => Effect.Effect<Printed, ToolError, Conversation | Permissions | TurnConfig>
    /** Why the sandbox cannot be relied on. It is opened and proven when this is first asked. */
    readonly sandboxFailure: Effect.Effect<string | undefined, never, TurnConfig>
    /** When this turn first started a command or typed into one, by the clock that files are dated by. */
    readonly firstStartMs: Effect.Effect<number | undefined, never, TurnConfig>
  }
>()("tandem/Shell") {}
