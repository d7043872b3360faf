/** The library. Every export here is a promise to keep, so each is here on purpose. `docs/embedding.md` describes them. */
import type { Effect } from "effect"
import { serveConnection } from "./acp/v1/connection.ts"
import type { TandemServices } from "./layers/tandem.ts"
import type { Transport } from "./services/transport.ts"

// Sessions and tools.
export { type CustomTool, makeTool } from "./api/custom-tool.ts"
export type { EmbeddedSession, SessionHandle } from "./api/embedded-session.ts"
export { deleteSession, listSessions, loadSession, type SessionOptions, startSession } from "./api/embedding.ts"
export type { McpServerConfig } from "./domain/mcp/servers.ts"
export type { Prompt } from "./domain/prompt.ts"
export type { SessionEvent, StopReason } from "./domain/session/events.ts"
export type { Mode } from "./domain/session/options.ts"
export { CurrentSession } from "./services/session/current-session.ts"
export { SettingsError } from "./services/settings.ts"

// The graph.
export { layerPlatform } from "./layers/platform.ts"
export {
  tandemLayer as layer,
  layerCore,
  type TandemLayer,
  type TandemOptions,
  type TandemServices,
} from "./layers/tandem.ts"

// Opaque. A program needs these names only to write down the types of its own exports.
export type { CoreServices } from "./layers/tandem.ts"
export type { Disk } from "./services/disk.ts"
export type { Platform } from "./services/platform.ts"
export type { OpenError, Sessions, TurnError } from "./services/sessions.ts"
export type { AgentServices } from "./services/tool-runner.ts"
export type { TurnServices } from "./services/turn/turn-services.ts"

// The services that it requires, with their errors.
export type { Encoding } from "./domain/files/encoding.ts"
export { type CurrentFile, EditorFs, FileError } from "./services/editor-fs.ts"
export { ModelClient, ModelError, type ModelEvent, type ModelRequest } from "./services/model-client.ts"
export { RpcCodec, type RpcMessage } from "./services/rpc-codec.ts"
export { HeldElsewhere, SessionLocks } from "./services/session-locks.ts"
export {
  type LogBatch,
  type SessionEntry,
  SessionError,
  type SessionLog,
  SessionStore,
  StoreError,
} from "./services/session-store.ts"
export { ToolError } from "./services/tool-error.ts"
export { type OfferedTool, type Tool, type ToolCall, ToolRunner } from "./services/tool-runner.ts"
export { Transport } from "./services/transport.ts"

// Their default layers.
export { diskFiles, editorFiles } from "./layers/editor/editor-fs.ts"
export { providerModels } from "./layers/model/provider-models.ts"
export { fileStore } from "./layers/store/file-sessions.ts"
export { memoryStore } from "./layers/store/memory-store.ts"
export { toolRunner } from "./layers/tool-runner.ts"
export { jsonCodec } from "./layers/transport/json-codec.ts"
export { stdioTransport } from "./layers/transport/stdio.ts"

/** Speaks ACP to one client over the provided `Transport`, until its input ends. */
export const serveAcp: Effect.Effect<void, never, TandemServices | Transport> = serveConnection("owner")
