/** The whole service graph: the core, and a default for each service that it requires. */
import { Context, Effect, Layer } from "effect"
import { EditorFs } from "../services/editor-fs.ts"
import { ModelClient } from "../services/model-client.ts"
import type { Platform } from "../services/platform.ts"
import { RpcCodec } from "../services/rpc-codec.ts"
import { SessionLocks } from "../services/session-locks.ts"
import { SessionStore } from "../services/session-store.ts"
import { Sessions } from "../services/sessions.ts"
import { type Tool, ToolRunner } from "../services/tool-runner.ts"
import { editorFiles } from "./editor/editor-fs.ts"
import { providerModels } from "./model/provider-models.ts"
import { isolated, layerPlatform, type PlatformOptions } from "./platform.ts"
import { heldSessions } from "./sessions/held-sessions.ts"
import { pickAgentServices } from "./sessions/session-graph.ts"
import { fileStore } from "./store/file-sessions.ts"
import { type ToolNeeds, type ToolOptions, toolRunner } from "./tool-runner.ts"
import { jsonCodec } from "./transport/json-codec.ts"

/** What the core requires. Each of these but `Platform` can be written or wrapped by an embedder. */
export type CoreServices = EditorFs | ModelClient | Platform | RpcCodec | SessionLocks | SessionStore | ToolRunner

export type TandemServices = CoreServices | Sessions

const pickCore = (all: Context.Context<CoreServices>): Context.Context<CoreServices> =>
  Context.merge(pickAgentServices(all), Context.pick(RpcCodec, SessionLocks, SessionStore)(all))

/** Sessions and their turns. It passes on the services that it was given, since `serveAcp` needs some of them. */
export const layerCore: Layer.Layer<TandemServices, never, CoreServices> = Layer.merge(
  heldSessions,
  Layer.effectContext(Effect.map(Effect.context<CoreServices>(), pickCore)),
)

/** `E` and `R` are what the given layers and tools may fail with and need. */
export interface TandemOptions<E = never, R = never> extends PlatformOptions, Omit<ToolOptions, "tools"> {
  /** Offered beside the built-in tools. One with a built-in's name replaces it. */
  readonly tools?: ReadonlyArray<Tool<unknown, R>>
  /** By default `toolRunner` with `tools` and `builtIn`, which this replaces. */
  readonly toolRunner?: Layer.Layer<ToolRunner, E, Platform | R>
  /** By default `providerModels`. */
  readonly model?: Layer.Layer<ModelClient, E, Platform | R>
  /** By default `fileStore`. */
  readonly store?: Layer.Layer<SessionStore | SessionLocks, E, Platform | R>
  /** By default `editorFiles`. */
  readonly files?: Layer.Layer<EditorFs, E, Platform | R>
  /** By default `jsonCodec`. */
  readonly codec?: Layer.Layer<RpcCodec, E, Platform | R>
}

type LayersIn<Options> = Extract<Options[keyof Options], Layer.Any>

/** It fails as the layers in the options may, and needs what they and the tools need. */
export type TandemLayer<Options> = Layer.Layer<
  TandemServices,
  Layer.Error<LayersIn<Options>>,
  Exclude<Layer.Services<LayersIn<Options>>, Platform> | ToolNeeds<Options>
>

/** The options as they are inferred, in a form that also gives a `systemPrompt` function the type of its parameter. */
export type Given<Options> = Options & Pick<PlatformOptions, "systemPrompt">

/** `layerCore`, with the services that the options give and the defaults for the rest. */
export function tandemLayer<const Options extends TandemOptions<unknown, unknown> = {}>(
  options?: Given<Options>,
): TandemLayer<Options>
export function tandemLayer(
  options: TandemOptions<unknown, unknown> = {},
): Layer.Layer<TandemServices, unknown, unknown> {
  const services = Layer.mergeAll(
    options.model ?? isolated(providerModels),
    options.toolRunner ?? toolRunner(options),
    options.store ?? isolated(fileStore),
    options.files ?? isolated(editorFiles),
    options.codec ?? jsonCodec,
  )
  return isolated(heldSessions).pipe(Layer.provideMerge(services), Layer.provideMerge(layerPlatform(options)))
}
