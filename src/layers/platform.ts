/** The machine and the user, which every other layer builds on. */
import { identity, Layer } from "effect"
import type { Mode } from "../domain/session/options.ts"
import { Flags } from "../services/flags.ts"
import type { Environment } from "../services/host.ts"
import type { Platform } from "../services/platform.ts"
import { SystemPrompt } from "../services/system-prompt.ts"
import { editorTimeouts } from "./editor/editor-timeouts.ts"
import { httpWeb } from "./fetch/web.ts"
import { sdkMcp } from "./mcp/mcp.ts"
import { localMedia } from "./media/media.ts"
import { systemSandbox } from "./sandbox/sandbox.ts"
import { storedCredentials } from "./secrets/credentials.ts"
import { redactor } from "./secrets/redactor.ts"
import { settingsFiles } from "./settings/settings.ts"
import { nodeDisk } from "./system/disk.ts"
import { systemGit } from "./system/git.ts"
import { nodeHost } from "./system/host.ts"
import { nodeProcesses } from "./system/processes.ts"

export interface PlatformOptions {
  /** The mode of new sessions, in place of the settings'. */
  readonly mode?: Mode
  /** By default the process's. It decides the key, and where settings and data live. */
  readonly env?: Environment
  /** The model id that new sessions start with. */
  readonly modelId?: string
  /** As `--yes`: new sessions ask nothing. */
  readonly yes?: boolean
  /** The system prompt of new sessions: a text that replaces the built-in one, or a function that changes it. */
  readonly systemPrompt?: string | ((builtIn: string) => string)
}

/** The layer, shared wherever this one value is used, but built from parts that no other graph shares. */
export const isolated = <A, E, R>(layer: Layer.Layer<A, E, R>): Layer.Layer<A, E, R> =>
  Layer.suspend(() => Layer.fresh(layer))

export const layerPlatform = ({
  env,
  modelId,
  mode,
  yes = false,
  systemPrompt = identity,
}: PlatformOptions = {}): Layer.Layer<Platform> =>
  Layer.mergeAll(storedCredentials, systemGit, systemSandbox, sdkMcp, httpWeb, localMedia).pipe(
    Layer.provideMerge(nodeProcesses),
    Layer.provideMerge(Layer.mergeAll(settingsFiles, redactor, editorTimeouts)),
    Layer.provideMerge(
      Layer.mergeAll(
        nodeHost(env),
        nodeDisk,
        Layer.succeed(Flags, { yes, model: modelId, mode }),
        Layer.succeed(SystemPrompt, typeof systemPrompt === "string" ? () => systemPrompt : systemPrompt),
      ),
    ),
    isolated,
  )
