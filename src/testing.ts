/** For testing a program that embeds Tandem, with no network, no key and no editor. */
import { Effect, Layer, type Scope } from "effect"
import type { AgentClient, ClientError } from "./acp/client.ts"
import { RemoteError } from "./acp/rpc/errors.ts"
import type { PermissionRequest, SessionUpdate } from "./acp/v1/wire.ts"
import { RPC_CODE } from "./domain/rpc-codes.ts"
import type { StopReason } from "./domain/session/events.ts"
import { localClient } from "./layers/local-client.ts"
import { scriptedModel, type ScriptStep } from "./layers/model/scripted-model.ts"
import { memoryStore } from "./layers/store/memory-store.ts"
import { type Given, tandemLayer, type TandemLayer, type TandemOptions, type TandemServices } from "./layers/tandem.ts"
import { Disk } from "./services/disk.ts"

export { type ScriptedReply, scriptedModel, type ScriptStep } from "./layers/model/scripted-model.ts"
export { cannedTools } from "./layers/tool-runner.ts"

/** Tandem with a scripted model and sessions in memory. It sees none of the user's settings or keys. */
export function testLayer<const Options extends TandemOptions<unknown, unknown> = {}>(
  script: ReadonlyArray<ScriptStep>,
  options?: Given<Options>,
): TandemLayer<Options>
export function testLayer(
  script: ReadonlyArray<ScriptStep>,
  options: TandemOptions<unknown, unknown> = {},
): Layer.Layer<TandemServices, unknown, unknown> {
  return Layer.suspend(() =>
    tandemLayer({
      model: scriptedModel(script),
      store: memoryStore,
      env: { PATH: process.env.PATH, HOME: "/nonexistent" },
      ...options,
    }),
  )
}

export interface TestClientOptions {
  readonly cwd: string
  /** The id of the option to choose. By default `allow`. */
  readonly answer?: (request: PermissionRequest) => string
  /** Unsaved text by absolute path. With it the client lends its files, and writes land here instead of on disk. */
  readonly buffers?: Map<string, string>
}

export interface TestClient {
  readonly sessionId: string
  readonly prompt: (text: string) => Effect.Effect<StopReason, ClientError>
  readonly cancel: Effect.Effect<void>
  /** Any other ACP method. */
  readonly call: AgentClient["call"]
  /** These two grow as the session runs. */
  readonly updates: ReadonlyArray<SessionUpdate>
  readonly questions: ReadonlyArray<PermissionRequest>
  /** All of the agent's words so far. */
  readonly text: () => string
}

/** An editor in memory, speaking real ACP to the provided Tandem, with one session open. */
export const testClient = Effect.fnUntraced(function* ({
  cwd,
  answer = () => "allow",
  buffers,
}: TestClientOptions): Effect.fn.Return<TestClient, ClientError, Scope.Scope | TandemServices> {
  const updates: Array<SessionUpdate> = []
  const questions: Array<PermissionRequest> = []
  const lends = buffers !== undefined
  const disk = yield* Disk
  const client = yield* localClient(
    { fs: { readTextFile: lends, writeTextFile: lends }, session: { notices: {} } },
    {
      "session/update": ({ update }) => Effect.sync(() => void updates.push(update)),
      "session/request_permission": (request) =>
        Effect.sync(() => {
          questions.push(request)
          return { outcome: { outcome: "selected", optionId: answer(request) } }
        }),
      "fs/read_text_file": ({ path }) => {
        const unsaved = buffers?.get(path)
        if (unsaved !== undefined) return Effect.succeed({ content: unsaved })
        return disk.read(path, Infinity).pipe(
          Effect.flatMap((bytes) => Effect.fromNullishOr(bytes)),
          Effect.map((bytes) => ({ content: new TextDecoder().decode(bytes) })),
          Effect.mapError(() => new RemoteError({ code: RPC_CODE.not_found, message: `There is no file ${path}.` })),
        )
      },
      "fs/write_text_file": ({ path, content }) =>
        Effect.sync(() => {
          buffers?.set(path, content)
          return {}
        }),
    },
  )
  const { sessionId } = yield* client.call("session/new", { cwd })
  return {
    sessionId,
    prompt: (text) =>
      Effect.map(
        client.call("session/prompt", { sessionId, prompt: [{ type: "text", text }] }),
        ({ stopReason }) => stopReason,
      ),
    cancel: client.cancel(sessionId),
    call: client.call,
    updates,
    questions,
    text: () =>
      updates
        .map((update) =>
          update.sessionUpdate === "agent_message_chunk" && update.content.type === "text" ? update.content.text : "",
        )
        .join(""),
  }
})
