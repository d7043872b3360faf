/** The client's side of ACP, for the front ends that ship with Tandem. They trust the agent's shapes. */
import { Effect, Fiber, type Scope } from "effect"
import type { Prompt } from "../domain/prompt.ts"
import type { Subscription } from "../domain/push.ts"
import type { StopReason } from "../domain/session/events.ts"
import type { ChangeList, DiffDetails } from "../domain/undo/change-list.ts"
import type { RpcCodec } from "../services/rpc-codec.ts"
import type { Attached, Location } from "../services/sessions.ts"
import type { Transport } from "../services/transport.ts"
import type { TurnLimitValues } from "../services/turn-limits.ts"
import { type ConnectionLost, methodNotFound, type RemoteError } from "./rpc/errors.ts"
import { makePeer, unlessWithdrawn } from "./rpc/peer.ts"
import type {
  ConfigOption,
  DeviceList,
  FolderCompletions,
  FormRequest,
  FormResponse,
  LinkRequest,
  LinkResponse,
  PastPrompt,
  PermissionRequest,
  PermissionResponse,
  SessionGreeting,
  SessionList,
  SessionNotification,
} from "./v1/wire.ts"

export type ClientError = RemoteError | ConnectionLost

interface InSession {
  readonly sessionId: string
}
interface InFolder {
  readonly cwd: string
}

interface Extended<Fields> {
  readonly _meta?: { readonly tandem: Fields }
}

/** What a prompt, steering and a command of the user's have in common. The session echoes it under the id `message`. */
export type MessageParams = InSession & Extended<{ readonly message?: string }>

export interface ListFilter {
  readonly query?: string
  readonly idPrefix?: string
  readonly worktree?: string
}

/** Each method of the agent, as its params and its result. */
export interface AgentMethods {
  readonly "session/new": [InFolder & Extended<{ readonly worktree?: string }>, SessionGreeting & InSession]
  readonly "session/load": [InFolder & InSession, SessionGreeting]
  readonly "session/resume": [InFolder & InSession, SessionGreeting]
  readonly "session/fork": [InFolder & InSession & Extended<{ readonly back: number }>, SessionGreeting & InSession]
  readonly "session/list": [Partial<InFolder> & { readonly cursor?: string } & Extended<ListFilter>, SessionList]
  readonly "session/prompt": [
    MessageParams & { readonly prompt: Prompt } & Extended<TurnLimitValues>,
    { readonly stopReason: StopReason },
  ]
  readonly "_session/steering": [
    MessageParams & { readonly prompt: Prompt },
    { readonly outcome: "injected" | "promptRequired" },
  ]
  readonly "_tandem/queued": [InSession, { readonly messages: ReadonlyArray<string> }]
  readonly "_tandem/shell": [MessageParams & { readonly command: string }, { readonly stopReason: StopReason }]
  readonly "_tandem/files": [InSession & { readonly query: string }, { readonly paths: ReadonlyArray<string> }]
  readonly "_tandem/attach": [InSession & { readonly text: string }, Attached]
  readonly "_tandem/changes": [InSession, ChangeList]
  readonly "_tandem/change": [InSession & { readonly id: string }, DiffDetails]
  readonly "_tandem/turns": [InSession, { readonly turns: ReadonlyArray<PastPrompt> }]
  readonly "_tandem/watch": [object, object]
  readonly "_tandem/locate": [InSession, Location]
  readonly "_tandem/read": [InSession, object]
  readonly "_tandem/push_key": [object, { readonly publicKey: string }]
  readonly "_tandem/subscribe": [Subscription, object]
  readonly "_tandem/unsubscribe": [object, object]
  readonly "_tandem/presence": [{ readonly watching?: string }, object]
  readonly "session/set_mode": [InSession & { readonly modeId: string }, object]
  readonly "session/set_config_option": [
    InSession & { readonly configId: string; readonly value: string },
    { readonly configOptions: ReadonlyArray<ConfigOption> },
  ]
  readonly "session/set_title": [InSession & { readonly title: string }, { readonly title: string }]
  readonly "session/close": [InSession, object]
  readonly "session/delete": [InSession, object]
  readonly "_tandem/folders": [{ readonly path: string }, FolderCompletions]
  readonly "_tandem/devices": [object, DeviceList]
  readonly "_tandem/sign_out": [{ readonly id: string }, object]
}

/** What the agent may ask. A handler is interrupted when its question is withdrawn. */
export interface ClientHandlers {
  readonly "session/update"?: (params: SessionNotification) => Effect.Effect<void>
  readonly "session/request_permission"?: (params: PermissionRequest) => Effect.Effect<PermissionResponse>
  readonly "elicitation/create"?: (params: FormRequest | LinkRequest) => Effect.Effect<FormResponse | LinkResponse>
  readonly "fs/read_text_file"?: (params: {
    readonly path: string
  }) => Effect.Effect<{ readonly content: string }, RemoteError>
  readonly "fs/write_text_file"?: (params: {
    readonly path: string
    readonly content: string
  }) => Effect.Effect<object, RemoteError>
}

export interface AgentClient {
  readonly call: <Method extends keyof AgentMethods>(
    method: Method,
    params: AgentMethods[Method][0],
  ) => Effect.Effect<AgentMethods[Method][1], ClientError>
  readonly cancel: (sessionId: string) => Effect.Effect<void>
  /** Completes when the connection has ended. */
  readonly closed: Effect.Effect<void>
}

/** The one place where the agent's word is taken for a shape. */
// oxlint-disable-next-line typescript/no-unsafe-type-assertion, typescript/no-unnecessary-type-parameters
const trusted = <A>(value: unknown): A => value as A

export const connectClient = Effect.fnUntraced(function* (
  clientCapabilities: object,
  handlers: ClientHandlers,
): Effect.fn.Return<AgentClient, ClientError, RpcCodec | Scope.Scope | Transport> {
  const peer = yield* makePeer
  const table = new Map(
    Object.entries(trusted<Record<string, (params: unknown) => Effect.Effect<unknown, RemoteError>>>(handlers)),
  )
  const reading = yield* Effect.forkScoped(
    peer.serve({
      request: (call) =>
        Effect.succeed(
          unlessWithdrawn(call, table.get(call.method)?.(call.params) ?? Effect.fail(methodNotFound(call.method))),
        ),
      notification: (method, params) => Effect.ignore(table.get(method)?.(params) ?? Effect.void),
    }),
  )
  yield* peer.request("initialize", { protocolVersion: 1, clientCapabilities })
  return {
    call: (method, params) => Effect.map(peer.request(method, params), (result) => trusted(result)),
    cancel: (sessionId) => peer.notify("session/cancel", [{ sessionId }]),
    closed: Effect.asVoid(Fiber.await(reading)),
  }
})
