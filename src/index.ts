/** The library. Every export here is a promise to keep, so there are few. */
import type { Effect } from "effect"
import { serveConnection } from "./acp/v1/connection.ts"
import type { TandemServices } from "./layers/tandem.ts"
import type { Transport } from "./services/transport.ts"

export { type CustomTool, makeTool } from "./api/custom-tool.ts"
export type { SessionEvent, StopReason } from "./domain/session/events.ts"
export type { McpServerConfig } from "./domain/mcp.ts"
export type { Mode } from "./domain/session/options.ts"
export type { Prompt } from "./domain/prompt.ts"
export { type EmbeddedSession, type SessionOptions, startSession } from "./api/embedding.ts"
export { diskFiles } from "./layers/editor-fs.ts"
export { memoryStore } from "./layers/store/memory-store.ts"
export { stdioTransport } from "./layers/transport/stdio.ts"
export { tandemLayer as layer, type TandemOptions, type TandemServices } from "./layers/tandem.ts"
export { ModelClient, ModelError, type ModelEvent, type ModelRequest } from "./services/model-client.ts"
export type { Tool } from "./services/tool-runner.ts"
export { Transport } from "./services/transport.ts"

/** Speaks ACP to one client over the provided `Transport`, until its input ends. */
export const serveAcp: Effect.Effect<void, never, TandemServices | Transport> = serveConnection("owner")
