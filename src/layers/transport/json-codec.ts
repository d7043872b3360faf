/** JSON-RPC 2.0, one message a line. Decoding never throws: a line that is no message becomes `Malformed`. */
import { Layer, Option, Predicate } from "effect"
import { jsonLine, parseJson } from "../../domain/json.ts"
import { MAX_LINE_BYTES } from "../../domain/limits.ts"
import { type Line, TOO_LONG } from "../../domain/lines.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { type Malformed, type RequestId, RpcCodec, type RpcError, type RpcMessage } from "../../services/rpc-codec.ts"

const invalid = (message: string, id: RequestId = null): Malformed => ({
  _tag: "Malformed",
  id,
  reason: "invalid_request",
  message,
})

/** A larger number would not come back as it was sent. */
const isId = (id: unknown): id is RequestId => id === null || Predicate.isString(id) || Number.isSafeInteger(id)

const toError = (error: unknown): RpcError => {
  const { code, message, data } = Predicate.isObject(error)
    ? error
    : { code: undefined, message: error, data: undefined }
  return {
    code: Predicate.isNumber(code) && Number.isSafeInteger(code) ? code : RPC_CODE.internal,
    message: Predicate.isString(message) ? message : "Unknown error",
    data,
  }
}

const classify = (value: unknown): RpcMessage | Malformed => {
  if (Array.isArray(value)) return invalid("Batches are not supported.")
  if (!Predicate.isObject(value)) return invalid("A message must be an object.")
  const { id, method, params, result, error } = value
  const isReply = method === undefined && ("result" in value || "error" in value)
  if (id !== undefined && !isId(id)) return invalid("An id must be a string or an integer.")
  // A reply carries an id that we chose. An error sent with it could settle a request of theirs with the same id.
  if (value.jsonrpc !== "2.0") return invalid('"jsonrpc" must be "2.0".', isReply ? null : id)
  if (isReply) {
    return Predicate.isNullish(error)
      ? { _tag: "Success", id: id ?? null, result }
      : { _tag: "Failure", id: id ?? null, error: toError(error) }
  }
  if (!Predicate.isString(method)) return invalid("A message needs a method, a result or an error.", id)
  return id === undefined ? { _tag: "Notification", method, params } : { _tag: "Request", id, method, params }
}

const decode = (line: Line): RpcMessage | Malformed | undefined => {
  if (line === TOO_LONG) return invalid(`A line may have at most ${MAX_LINE_BYTES} bytes.`)
  const text = line.trim()
  if (text === "") return undefined
  const parsed = parseJson(text)
  return Option.isSome(parsed)
    ? classify(parsed.value)
    : { _tag: "Malformed", id: null, reason: "parse", message: "The line is not JSON." }
}

const encode = (message: RpcMessage): string => {
  const jsonrpc = "2.0"
  switch (message._tag) {
    case "Notification":
      return jsonLine({ jsonrpc, method: message.method, params: message.params })
    case "Request":
      return jsonLine({ jsonrpc, id: message.id, method: message.method, params: message.params })
    case "Success":
      return jsonLine({ jsonrpc, id: message.id, result: message.result ?? {} })
    case "Failure":
      return jsonLine({ jsonrpc, id: message.id, error: message.error })
  }
}

export const jsonCodec: Layer.Layer<RpcCodec> = Layer.succeed(RpcCodec, { decode, encode })
