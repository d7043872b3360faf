import { Context, Data, type Effect, type Scope } from "effect"
import type { Elicitation, ElicitationAnswer } from "../domain/mcp/elicitation.ts"
import type { McpServerConfig, RemoteServerConfig } from "../domain/mcp/servers.ts"
import type { UserBlock } from "../domain/model/message.ts"

export class McpError extends Data.TaggedError("McpError")<{
  readonly message: string
  /** `expired`: the server no longer knows the connection, and did not run the request. `sign_in`: a sign-in would help. */
  readonly reason?: "expired" | "sign_in" | undefined
}> {}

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

export interface McpResult {
  readonly blocks: ReadonlyArray<UserBlock>
  readonly failed: boolean
}

/** How a server reaches the user while a call runs. */
export interface McpCaller {
  readonly progress: (line: string) => void
  readonly elicit: (request: Elicitation) => Effect.Effect<ElicitationAnswer>
}

export interface McpConnection {
  /** What the server wants the model to know about using it. */
  readonly instructions: string | undefined
  /** These three follow the server's changes. One that it announces during a call shows when the call returns. */
  readonly tools: () => ReadonlyArray<McpTool>
  readonly prompts: () => ReadonlyArray<McpPrompt>
  readonly hasResources: () => boolean
  readonly isOpen: () => boolean
  /** Interrupting it tells the server to stop. */
  readonly call: (
    tool: string,
    input: Readonly<Record<string, unknown>>,
    caller: McpCaller,
  ) => Effect.Effect<McpResult, McpError>
  /** With no URI, the list of resources and of their templates. */
  readonly resource: (uri: string | undefined, caller: McpCaller) => Effect.Effect<McpResult, McpError>
  readonly prompt: (
    name: string,
    input: Readonly<Record<string, string>>,
  ) => Effect.Effect<ReadonlyArray<UserBlock>, McpError>
  readonly rootsChanged: Effect.Effect<void>
}

/** The session that a server serves. */
export interface McpHost {
  readonly cwd: string
  readonly roots: () => ReadonlyArray<string>
  /** The user has finished at the address of this elicitation. */
  readonly linkDone?: (id: string) => Effect.Effect<void>
}

/** A sign-in that waits for the user's browser. */
export interface SignIn {
  readonly url: string
  /** For a browser on another machine: takes the address that it was sent on to. Fails if that is not this sign-in's. */
  readonly paste: (address: string) => Effect.Effect<void, McpError>
  /** Waits for the browser, stores the tokens, and says where. */
  readonly finish: Effect.Effect<string, McpError>
}

export class Mcp extends Context.Service<
  Mcp,
  {
    readonly connect: (server: McpServerConfig, host: McpHost) => Effect.Effect<McpConnection, McpError, Scope.Scope>
    readonly signIn: (server: RemoteServerConfig) => Effect.Effect<SignIn, McpError, Scope.Scope>
    /** Says whether there was a sign-in. */
    readonly signOut: (server: RemoteServerConfig) => Effect.Effect<boolean, McpError>
  }
>()("tandem/Mcp") {}
