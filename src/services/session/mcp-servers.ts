import { Context, type Effect } from "effect"
import type { McpServerConfig } from "../../domain/mcp.ts"
import { type McpConnection, McpError } from "../mcp.ts"

export interface McpServer {
  readonly name: string
  /** `connection` is the latest that worked. Its tools stay on offer after it dies. */
  readonly status: () => { readonly starting: boolean; readonly connection?: McpConnection; readonly error?: string }
  /** A live connection; starts the server again if it has died. */
  readonly connect: Effect.Effect<McpConnection, McpError>
}

/** A session's MCP servers. None of them can hold up the session, or take it down. */
export class McpServers extends Context.Service<
  McpServers,
  {
    readonly all: () => ReadonlyArray<McpServer>
    /** Makes these the servers, starting and stopping what differs. It does not wait for them. */
    readonly replace: (servers: ReadonlyArray<McpServerConfig>) => Effect.Effect<void>
    /** Waits until no server is still starting. */
    readonly started: Effect.Effect<void>
    /** Waits for the servers that nobody has waited for yet, but not for long. */
    readonly settle: Effect.Effect<void>
  }
>()("tandem/McpServers") {}
