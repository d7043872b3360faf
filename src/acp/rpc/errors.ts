/** Every way in which a request can fail, and the one function that puts each on the wire. */
import { Cause, Data, Result } from "effect"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { messageOf, oneLine } from "../../domain/text.ts"
import type { CredentialsError } from "../../services/credentials.ts"
import type { RpcError } from "../../services/rpc-codec.ts"
import type { SessionError } from "../../services/session-store.ts"
import type { OpenError, TurnError } from "../../services/sessions.ts"

const SESSION_CODES: Partial<Record<SessionError["reason"], number>> = {
  unknown_session: RPC_CODE.not_found,
  invalid_cwd: RPC_CODE.invalid_params,
}

export class ProtocolError extends Data.TaggedError("ProtocolError")<{
  readonly reason: "parse" | "invalid_request" | "method_not_found" | "invalid_params" | "cancelled" | "not_initialized"
  readonly message: string
}> {}

/** The other side's error reply. */
export class RemoteError extends Data.TaggedError("RemoteError")<RpcError> {}

/** The connection ended before the reply came. */
export class ConnectionLost extends Data.TaggedError("ConnectionLost")<{ readonly message: string }> {}

export type RequestError = ProtocolError | RemoteError | ConnectionLost | OpenError | TurnError | CredentialsError

export const invalidParams = (message: string): ProtocolError =>
  new ProtocolError({ reason: "invalid_params", message })

export const notInitialized = (): ProtocolError =>
  new ProtocolError({ reason: "not_initialized", message: "Call initialize first." })

export const methodNotFound = (method: string): ProtocolError =>
  new ProtocolError({
    reason: "method_not_found",
    message: `There is no method ${JSON.stringify(oneLine(method, 100))}.`,
  })

const describe = (failure: RequestError): RpcError => {
  const { message } = failure
  switch (failure._tag) {
    case "ProtocolError":
      return { code: RPC_CODE[failure.reason], message }
    case "RemoteError":
      return { code: failure.code, message, data: failure.data ?? undefined }
    case "ConnectionLost":
      return { code: RPC_CODE.internal, message, data: { reason: "connection_lost" } }
    case "SessionError": {
      const { reason, sessionId, holder } = failure
      return { code: SESSION_CODES[reason] ?? RPC_CODE.internal, message, data: { reason, sessionId, holder } }
    }
    case "ModelError":
      return { code: failure.reason === "auth" ? RPC_CODE.auth_required : RPC_CODE.internal, message }
    case "SettingsError":
      return { code: RPC_CODE.internal, message, data: { reason: "invalid_settings" } }
    case "StoreError":
    case "CredentialsError":
      return { code: RPC_CODE.internal, message }
  }
}

/** A defect gives its message in one line, never a stack. */
export const toRpcError = (cause: Cause.Cause<RequestError>): RpcError => {
  const failure = Cause.findError(cause)
  if (Result.isSuccess(failure)) return describe(failure.success)
  if (Cause.hasInterruptsOnly(cause)) return { code: RPC_CODE.cancelled, message: "The request was cancelled." }
  return { code: RPC_CODE.internal, message: `Internal error: ${oneLine(messageOf(Cause.squash(cause)), 500)}` }
}
