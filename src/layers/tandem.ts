/** The whole service graph. Each option swaps one layer of it. */
import { Layer } from "effect"
import type { Credentials } from "../services/credentials.ts"
import type { Disk } from "../services/disk.ts"
import type { EditorFs } from "../services/editor-fs.ts"
import { Flags } from "../services/flags.ts"
import type { Environment, Host } from "../services/host.ts"
import type { Mcp } from "../services/mcp.ts"
import type { ModelClient } from "../services/model-client.ts"
import type { RpcCodec } from "../services/rpc-codec.ts"
import type { SessionLocks } from "../services/session-locks.ts"
import type { SessionStore } from "../services/session-store.ts"
import type { Sessions } from "../services/sessions.ts"
import type { AgentServices, Tool, ToolRunner } from "../services/tool-runner.ts"
import { builtInTools } from "../tools/index.ts"
import { storedCredentials } from "./credentials.ts"
import { editorBuffers } from "./editor-fs.ts"
import { editorTimeouts } from "./editor-timeouts.ts"
import { httpWeb } from "./fetch/web.ts"
import { sdkMcp } from "./mcp/mcp.ts"
import { anthropicModel } from "./model/anthropic-model.ts"
import { redactor } from "./redactor.ts"
import { heldSessions } from "./sessions/held-sessions.ts"
import { settingsFiles } from "./settings.ts"
import { shell } from "./shell/shell.ts"
import { fileSnapshots } from "./snapshots/snapshots.ts"
import { fileStore } from "./store/file-store.ts"
import { socketLocks } from "./store/socket-locks.ts"
import { nodeDisk } from "./system/disk.ts"
import { nodeHost } from "./system/host.ts"
import { nodeProcesses } from "./system/processes.ts"
import { toolRunner } from "./tool-runner.ts"
import { jsonCodec } from "./transport/json-codec.ts"

export type TandemServices = AgentServices | Mcp | RpcCodec | Sessions

export interface TandemOptions {
  /** By default the Anthropic API. */
  readonly model?: Layer.Layer<ModelClient, never, Credentials | Disk | Host>
  /** The model id that new sessions start with. */
  readonly modelId?: string
  /** Offered beside the built-in tools. One with a built-in's name replaces it. */
  readonly tools?: ReadonlyArray<Tool>
  /** Replaces the whole tool runner, and with it `tools`. */
  readonly toolRunner?: Layer.Layer<ToolRunner>
  /** By default files in the user's data folder, shared with every other Tandem process. */
  readonly store?: Layer.Layer<SessionStore | SessionLocks>
  /** By default an attached editor's buffers, else the disk. */
  readonly files?: Layer.Layer<EditorFs, never, Disk>
  /** As `--yes`: new sessions ask nothing. */
  readonly yes?: boolean
  /** By default the process's. It decides the key, and where settings and data live. */
  readonly env?: Environment
}

export const tandemLayer = (options: TandemOptions = {}): Layer.Layer<TandemServices> => {
  const machine = Layer.mergeAll(
    nodeHost(options.env),
    nodeDisk,
    jsonCodec,
    Layer.succeed(Flags, { yes: options.yes ?? false, model: options.modelId }),
  )
  const user = storedCredentials.pipe(
    Layer.provideMerge(Layer.mergeAll(settingsFiles, nodeProcesses, redactor, editorTimeouts)),
    Layer.provideMerge(machine),
  )
  const agent = Layer.mergeAll(
    options.model ?? anthropicModel(),
    options.toolRunner ?? toolRunner([...builtInTools, ...(options.tools ?? [])]),
    options.store ?? Layer.provideMerge(socketLocks, fileStore),
    options.files ?? editorBuffers,
    shell,
    sdkMcp,
    fileSnapshots,
    httpWeb,
  )
  return heldSessions.pipe(Layer.provideMerge(agent), Layer.provideMerge(user))
}
