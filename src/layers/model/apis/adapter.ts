/** What each model API has to supply: how a request is worded, and how its reply is read. Both are free of I/O. */
import type { Native } from "../../../domain/model/message.ts"
import type { Api } from "../../../domain/model/provider.ts"
import type { ModelRequest, Reply } from "../../../services/model-client.ts"
import type { Quirks } from "../quirks.ts"
import type { Deltas } from "./deltas.ts"

/** `stopped` has said why the reply stops, though its usage may still follow. Nothing follows `over`. */
export type Progress = "open" | "stopped" | "over"

/** The API reported a failure in place of the rest of its reply. */
export class ReportedFailure extends Error {
  readonly body: unknown

  constructor(body: unknown) {
    super("The API reported a failure.")
    this.body = body
  }
}

/** Its methods throw a `ReportedFailure`, or a schema's error for what is malformed. */
export interface ReplyReader {
  /** Takes the data of one event. `[DONE]` comes as that text. */
  readonly take: (data: unknown) => void
  /** Takes a body that came in place of a stream. False if that is no reply of this API. */
  readonly takeWhole: (body: unknown) => boolean
  readonly progress: () => Progress
  readonly reply: () => Reply
}

export interface WireRequest {
  /** From the provider's base URL. */
  readonly path: string
  readonly headers?: Readonly<Record<string, string>>
  readonly body: object
  /** For each message or item in the body, the index of the message that it was made from. Absent if they are alike. */
  readonly sources?: ReadonlyArray<number | undefined>
  readonly read: (deltas: Deltas) => ReplyReader
}

/** The request's `model` is the provider's own id. */
export type Adapter = (request: ModelRequest, quirks: Quirks) => WireRequest

/** Signatures, encrypted reasoning and item ids are good only for the model that made them. */
export const sealedFields = (native: Native | undefined, api: Api, model: string): Native["fields"] | undefined =>
  native?.api === api && native.model === model ? native.fields : undefined
