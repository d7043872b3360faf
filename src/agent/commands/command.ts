import type { UserBlock } from "../../domain/model/message.ts"
import type { CommandInfo } from "../../domain/skill-catalog.ts"
import type { ToolEffect } from "../../services/tool-runner.ts"

/** A command either answers the user itself, or gives the model something to do. */
export type Action = { readonly say: string } | { readonly tell: ReadonlyArray<UserBlock> }

export interface SlashCommand extends CommandInfo {
  /** Arguments that do not fit this make the text an ordinary prompt. */
  readonly accepts?: RegExp
  /** A failure's message is said to the user. */
  readonly run: (args: string) => ToolEffect<Action>
}
