import { Context, Data, type Effect, type Stream } from "effect"
import type { Message, ReplyBlock, ToolDefinition, Usage } from "../domain/model/message.ts"
import type { Effort, ModelChoice } from "../domain/session/options.ts"
import type { Price } from "../domain/settings/schema.ts"

/** The part of a request that a model's API would not take. Numbers are indexes into the request. */
export interface Refused {
  readonly tool?: number
  /** For an API that names the tool in place of its index. */
  readonly toolName?: string
  readonly message?: number
  /** Within that message. */
  readonly block?: number
  /** Each place at fault, where it lists them. */
  readonly places?: ReadonlyArray<Pick<Refused, "message" | "block">>
  /** The kinds of content that it complained of. */
  readonly thinking?: boolean
  /** Images or PDFs. */
  readonly images?: boolean
  /** A request with no more images than this may pass as it is. */
  readonly maxImages?: number
}

export class ModelError extends Data.TaggedError("ModelError")<{
  /**
   * `transient` may pass on a retry. `overflow` is a request too large for the model, and `invalid` one that
   * it refused for its content.
   */
  readonly reason: "auth" | "transient" | "overflow" | "invalid" | "fatal"
  readonly message: string
  readonly retryAfterMs?: number
  /** With `transient`, it may take minutes to pass, as an overload or a lost network does. */
  readonly mayLast?: boolean
  /** With `overflow`, the window in tokens, if the API named it. */
  readonly window?: number
  /** With `invalid` or `overflow`, what was at fault. The request is then tried without it. */
  readonly refused?: Refused
}> {}

export interface ModelRequest {
  readonly model: string
  readonly effort: Effort
  readonly system: string
  readonly tools: ReadonlyArray<ToolDefinition>
  /** They hold no reasoning but that of the model's own provider. */
  readonly messages: ReadonlyArray<Message>
  /** Requests with the same one mostly start alike, which a provider's cache can use. */
  readonly sessionId?: string
}

export type ModelStop =
  | "end_turn"
  | "tool_use"
  | "max_tokens"
  | "pause_turn"
  | "refusal"
  | "context_full"
  | "bad_tool_input"

export interface Reply {
  readonly blocks: ReadonlyArray<ReplyBlock>
  readonly stop: ModelStop
  /** The API's own reason for stopping, if `stop` has no word for it. The reply may then not be whole. */
  readonly otherStop?: string
  readonly usage: Usage
  /** The ids of calls whose input was not a whole JSON object. */
  readonly garbled: ReadonlyArray<string>
  /** For the user, such as the reason for a refusal. */
  readonly notice?: string
}

interface Delta {
  /** It may be empty. */
  readonly text: string
  /** The count so far, which stands if the request is cancelled or breaks off. */
  readonly usage?: Usage
  /** The model has begun to write this call. */
  readonly calling?: { readonly id: string; readonly name: string }
}

export type ModelEvent =
  | ({ readonly _tag: "Text" } & Delta)
  | ({ readonly _tag: "Thought" } & Delta)
  | { readonly _tag: "Done"; readonly reply: Reply }

export class ModelClient extends Context.Service<
  ModelClient,
  {
    /** One attempt: deltas, then `Done`. Interrupting the stream aborts the request. */
    readonly stream: (request: ModelRequest) => Stream.Stream<ModelEvent, ModelError>
    /** In tokens. */
    readonly contextWindow: (model: string) => Effect.Effect<number>
    /** Only if this says so does a request hold a text block with a `pdf`, which is to be sent in place of the text. */
    readonly takesPdfs?: (model: string) => Effect.Effect<boolean>
    /** Who serves the model. Reasoning is sent back only to the provider that made it. */
    readonly providerOf?: (model: string) => Effect.Effect<string>
    /** Whether the model's provider has a key, or needs none. A subagent is not given one that has not. */
    readonly canUse?: (model: string) => Effect.Effect<boolean>
    /** The price of a request with this usage, for a model that the settings give none. */
    readonly priceOf?: (model: string, usage: Usage) => Effect.Effect<Price | undefined>
    /** The model for a session when nothing has chosen one. */
    readonly defaultModel?: Effect.Effect<string>
    /** Gets ready for a first request, while the user is still typing it. */
    readonly warmUp?: Effect.Effect<void>
    /** The models to offer. It never waits on the network. */
    readonly choices: Effect.Effect<ReadonlyArray<ModelChoice>>
  }
>()("tandem/ModelClient") {}
