import { Context, Data, type Effect, type Stream } from "effect"
import type { Message, ReplyBlock, ToolDefinition, Usage } from "../domain/model/message.ts"
import type { Effort, ModelChoice } from "../domain/session/options.ts"

/** The part of a request that a model's API would not take. Numbers are indexes into the request. */
export interface Refused {
  readonly tool?: number
  readonly message?: number
  /** Within that message. */
  readonly block?: number
  /** The kinds of content that it complained of. */
  readonly thinking?: boolean
  readonly images?: boolean
}

export class ModelError extends Data.TaggedError("ModelError")<{
  /**
   * `transient` may pass on a retry. `overflow` is a request too large for the model, and `invalid` one that
   * it refused for its content.
   */
  readonly reason: "auth" | "transient" | "overflow" | "invalid" | "fatal"
  readonly message: string
  readonly retryAfterMs?: number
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
  readonly messages: ReadonlyArray<Message>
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
}

/** A delta may be empty. Its `usage` is the count so far, which stands if the request is cancelled or breaks off. */
export type ModelEvent =
  | { readonly _tag: "Text"; readonly text: string; readonly usage?: Usage }
  | { readonly _tag: "Thought"; readonly text: string; readonly usage?: Usage }
  | { readonly _tag: "Done"; readonly reply: Reply }

export class ModelClient extends Context.Service<
  ModelClient,
  {
    /** One attempt: deltas, then `Done`. Interrupting the stream aborts the request. */
    readonly stream: (request: ModelRequest) => Stream.Stream<ModelEvent, ModelError>
    /** In tokens. */
    readonly contextWindow: (model: string) => Effect.Effect<number>
    /** Who serves the model, for the log and for spans. */
    readonly providerOf?: (model: string) => string
    /** Gets ready for a first request, while the user is still typing it. */
    readonly warmUp?: Effect.Effect<void>
    /** The models to offer. It never waits on the network. */
    readonly choices: Effect.Effect<ReadonlyArray<ModelChoice>>
  }
>()("tandem/ModelClient") {}
