import { Context, Data, type Effect, type Stream } from "effect"
import type { Message, ReplyBlock, ToolDefinition, Usage } from "../domain/model/message.ts"
import type { Effort, ModelChoice } from "../domain/session/options.ts"

export class ModelError extends Data.TaggedError("ModelError")<{
  /**
   * `transient` may pass on a retry. `overflow` is a request too large for the model, and `invalid` one that
   * it refused for its content.
   */
  readonly reason: "auth" | "transient" | "overflow" | "invalid" | "fatal"
  readonly message: string
  readonly retryAfterMs?: number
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
  readonly usage: Usage
  /** The ids of calls whose input was not a whole JSON object. */
  readonly garbled: ReadonlyArray<string>
}

export type ModelEvent =
  | { readonly _tag: "Text"; readonly text: string }
  | { readonly _tag: "Thought"; readonly text: string }
  | { readonly _tag: "Done"; readonly reply: Reply }

export class ModelClient extends Context.Service<
  ModelClient,
  {
    /** One attempt: deltas, then `Done`. Interrupting the stream aborts the request. */
    readonly stream: (request: ModelRequest) => Stream.Stream<ModelEvent, ModelError>
    /** In tokens. */
    readonly contextWindow: (model: string) => Effect.Effect<number>
    /** Gets ready for a first request, while the user is still typing it. */
    readonly warmUp?: Effect.Effect<void>
    /** The models to offer. It never waits on the network. */
    readonly choices: Effect.Effect<ReadonlyArray<ModelChoice>>
  }
>()("tandem/ModelClient") {}
