/** Every way in which a request can fail, and the one function that puts each on the wire. */
import { Cause, Data, Result } from "effect"
import { messageOf, oneLine } from "../domain/text.ts"
import type { CredentialsError } from "../services/credentials.ts"
import type { RpcError } from "../services/rpc-codec.ts"
import type { SessionError } from "../services/session-store.ts"
import type { OpenError, TurnError } from "../services/sessions.ts"

const PROTOCOL_CODES = {
  parse: -32700,
  invalid_request: -32600,
  method_not_found: -32601,
  invalid_params: -32602,
  cancelled: -32800,
  not_initialized: -32001,
} as const

export const AUTH_REQUIRED = -32000
export const NOT_FOUND = -32002
const INTERNAL = -32603
const SESSION_CODES: Partial<Record<SessionError["reason"], number>> = {
  unknown_session: NOT_FOUND,
  invalid_cwd: PROTOCOL_CODES.invalid_params,
}

export class ProtocolError extends Data.TaggedError("ProtocolError")<{
  readonly reason: keyof typeof PROTOCOL_CODES
  readonly message: string
}> {}

/** The other side's error reply. */
export class RemoteError extends Data.TaggedError("RemoteError")<RpcError> {}

/** The connection ended before the reply came. */
export class ConnectionLost extends Data.TaggedError("ConnectionLost")<{ readonly message: string }> {}

export type Failure = ProtocolError | RemoteError | ConnectionLost | OpenError | TurnError | CredentialsError

export const invalidParams = (message: string): ProtocolError =>
  new ProtocolError({ reason: "invalid_params", message })

export const methodNotFound = (method: string): ProtocolError =>
  new ProtocolError({
    reason: "method_not_found",
    message: `There is no method ${JSON.stringify(oneLine(method, 100))}.`,
  })

const describe = (failure: Failure): RpcError => {
  const { message } = failure
  switch (failure._tag) {
    case "ProtocolError":
      return { code: PROTOCOL_CODES[failure.reason], message }
    case "RemoteError":
      return { code: failure.code, message, data: failure.data ?? undefined }
    case "ConnectionLost":
      return { code: INTERNAL, message, data: { reason: "connection_lost" } }
    case "SessionError": {
      const { reason, sessionId } = failure
      return { code: SESSION_CODES[reason] ?? INTERNAL, message, data: { reason, sessionId } }
    }
    case "ModelError":
      return { code: failure.reason === "auth" ? AUTH_REQUIRED : INTERNAL, message }
    case "SettingsError":
      return { code: INTERNAL, message, data: { reason: "invalid_settings" } }
    case "StoreError":
    case "CredentialsError":
      return { code: INTERNAL, message }
  }
}

/** A defect gives its message in one line, never a stack. */
export const toRpcError = (cause: Cause.Cause<Failure>): RpcError => {
  const failure = Cause.findError(cause)
  if (Result.isSuccess(failure)) return describe(failure.success)
  if (Cause.hasInterruptsOnly(cause)) return { code: PROTOCOL_CODES.cancelled, message: "The request was cancelled." }
  return { code: INTERNAL, message: `Internal error: ${oneLine(messageOf(Cause.squash(cause)), 500)}` }
}
