import { Context, Data, type Effect, type Scope } from "effect"
import type { McpServerConfig } from "../domain/mcp.ts"
import type { UserBlock } from "../domain/model/message.ts"

export class McpError extends Data.TaggedError("McpError")<{ readonly message: string }> {}

export interface McpTool {
  readonly name: string
  readonly description: string
  readonly schema: unknown
  readonly readOnly: boolean
}

export interface McpPrompt {
  readonly name: string
  readonly description: string
  readonly parameters: ReadonlyArray<string>
}

export interface McpConnection {
  /** What the server wants the model to know about using it. */
  readonly instructions: string | undefined
  /** These two follow the server's changes. */
  readonly tools: () => ReadonlyArray<McpTool>
  readonly prompts: () => ReadonlyArray<McpPrompt>
  readonly isOpen: () => boolean
  /** Interrupting it tells the server to stop. */
  readonly call: (
    tool: string,
    input: Readonly<Record<string, unknown>>,
  ) => Effect.Effect<{ readonly blocks: ReadonlyArray<UserBlock>; readonly failed: boolean }, McpError>
  readonly prompt: (
    name: string,
    input: Readonly<Record<string, string>>,
  ) => Effect.Effect<ReadonlyArray<UserBlock>, McpError>
}

export class Mcp extends Context.Service<
  Mcp,
  { readonly connect: (server: McpServerConfig, cwd: string) => Effect.Effect<McpConnection, McpError, Scope.Scope> }
>()("tandem/Mcp") {}
