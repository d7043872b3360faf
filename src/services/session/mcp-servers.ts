import { Context, type Effect } from "effect"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import { type McpConnection, McpError } from "../mcp.ts"

export interface McpServer {
  readonly name: string
  readonly config: McpServerConfig
  /** `connection` is the latest that worked. Its tools stay on offer after it dies. */
  readonly status: () => { readonly starting: boolean; readonly connection?: McpConnection; readonly error?: string }
  /** Runs on a live connection. It starts the server again if that has died, and runs again if the connection had expired. */
  readonly use: <A>(request: (connection: McpConnection) => Effect.Effect<A, McpError>) => Effect.Effect<A, McpError>
  /** Drops the connection and its tools, and connects anew. */
  readonly restart: Effect.Effect<McpConnection, McpError>
}

/** A session's MCP servers. None of them can hold up the session, or take it down. */
export class McpServers extends Context.Service<
  McpServers,
  {
    readonly all: () => ReadonlyArray<McpServer>
    /** Makes these the servers, starting and stopping what differs, and the folders their roots beside the session's own. It does not wait. */
    readonly replace: (servers: ReadonlyArray<McpServerConfig>, folders: ReadonlyArray<string>) => Effect.Effect<void>
    /** Waits until no server is still starting. */
    readonly started: Effect.Effect<void>
    /** Waits for the servers that nobody has waited for yet, but not for long. */
    readonly settle: Effect.Effect<void>
  }
>()("tandem/McpServers") {}
