import { Context } from "effect"
import type { Line } from "../domain/lines.ts"

export type RequestId = string | number | null

export interface RpcError {
  readonly code: number
  readonly message: string
  readonly data?: unknown
}

export type RpcMessage =
  | { readonly _tag: "Request"; readonly id: RequestId; readonly method: string; readonly params: unknown }
  | { readonly _tag: "Notification"; readonly method: string; readonly params: unknown }
  | { readonly _tag: "Success"; readonly id: RequestId; readonly result: unknown }
  | { readonly _tag: "Failure"; readonly id: RequestId; readonly error: RpcError }

/** A line that is no message. `id` is the one to answer with. */
export interface Malformed {
  readonly _tag: "Malformed"
  readonly id: RequestId
  readonly reason: "parse" | "invalid_request"
  readonly message: string
}

/** One line to one message and back. Both directions are total: neither ever throws. */
export class RpcCodec extends Context.Service<
  RpcCodec,
  {
    /** Undefined for a blank line. */
    readonly decode: (line: Line) => RpcMessage | Malformed | undefined
    readonly encode: (message: RpcMessage) => string
  }
>()("tandem/RpcCodec") {}
