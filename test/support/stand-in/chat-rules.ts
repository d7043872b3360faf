/** The reasons for which a server of Chat Completions refuses a request. */
import {
  type Fault,
  hasLoneSurrogate,
  isObjectSchema,
  isToolName,
  type Provider,
  repeated,
  seal,
  unknownFields,
} from "./api.ts"
import type { Flavour } from "./chat-flavours.ts"
import { faultsOfFile, faultsOfImage, faultsOfLength, invalid, missingParameter, type Path, textOf } from "./openai.ts"

const MESSAGE_FIELDS = {
  system: "role content name",
  developer: "role content name",
  user: "role content name",
  tool: "role content tool_call_id name",
}
const PART_FIELDS = { text: "type text", image_url: "type image_url", file: "type file" }

/** Gemini takes this in place of a signature, for a call that it did not make. */
const NO_SIGNATURE = "skip_thought_signature_validator"

export const callSignature = (provider: Provider, model: string, name: string) => seal(provider, model, name)

export const reasoningSignature = (provider: Provider, text: string) => seal(provider, text)

/** A server that ignores unknown parameters ignores unknown fields everywhere. */
const extras = (flavour: Flavour, path: Path, value: object, known: string | undefined, role?: string) =>
  flavour.parameters && known
    ? unknownFields(value, known).map((key) => flavour.unknownField([...path, key], role))
    : []

function* faultsOfParameters(flavour: Flavour, request) {
  yield* extras(flavour, [], request, flavour.parameters)
  if (request.stream_options && !request.stream)
    yield invalid(["stream_options"], "it is only allowed when 'stream' is enabled.")
  if (request.reasoning_effort && !flavour.efforts.includes(request.reasoning_effort))
    yield { message: `\`reasoning_effort\` must be one of ${flavour.efforts.join(", ")}` }
  yield* faultsOfLength(["prompt_cache_key"], request.prompt_cache_key, 64)
  if (request.tools?.length === 0) yield invalid(["tools"], "empty array.", "empty_array")
  for (const [index, tool] of (request.tools ?? []).entries()) {
    const path = ["tools", index, "function"]
    if (tool.type !== "function" || !tool.function) return yield missingParameter(path)
    yield* extras(flavour, ["tools", index], tool, "type function")
    yield* extras(flavour, path, tool.function, "name description parameters strict")
    if (!isToolName(tool.function.name)) yield invalid([...path, "name"], "string does not match pattern.")
    if (!isObjectSchema(tool.function.parameters)) yield invalid([...path, "parameters"], "it must be of type object.")
  }
}

function* faultsOfContent(provider: Provider, flavour: Flavour, { role, content }, index: number) {
  const path = ["messages", index, "content"]
  if (role !== "assistant" && (content ?? undefined) === undefined) yield missingParameter(path)
  if (!Array.isArray(content)) return
  if (content.length === 0) yield invalid(path, "empty array.", "empty_array")
  for (const [place, part] of content.entries()) {
    if (!PART_FIELDS[part.type]) yield invalid([...path, place, "type"], `'${part.type}' is not supported.`)
    yield* extras(flavour, [...path, place], part, PART_FIELDS[part.type], role)
    if (part.type === "file") yield* faultsOfFile(provider, part.file)
    if (part.type !== "image_url") continue
    if (flavour.refusesImages) {
      const why = "unknown variant `image_url`, expected `text`"
      yield { message: `Failed to deserialize the JSON body into the target type: messages[${index}]: ${why}` }
    }
    if (role !== "user") {
      const why = `Image URLs are only allowed for messages with role 'user', but this message with role '${role}' contains an image URL.`
      yield invalid(["messages", index], why)
    }
    yield* faultsOfImage(provider, [...path, place, "image_url", "url"], part.image_url?.url)
  }
}

function* faultsOfCall(flavour: Flavour, call, path: Path) {
  yield* extras(flavour, path, call, `id type function ${flavour.signsCalls ? "extra_content" : ""}`, "assistant")
  if (call.type !== "function") yield missingParameter([...path, "type"])
  if (typeof call.id !== "string") yield missingParameter([...path, "id"])
  if (flavour.shortIds && !/^[a-zA-Z0-9]{9}$/.test(call.id))
    yield { message: `Tool call id was ${call.id} but must be a-z, A-Z, 0-9, with a length of 9.` }
  yield* faultsOfLength([...path, "id"], call.id, flavour.maxIdLength ?? Infinity)
  if (!/^[\w-]+$/.test(call.function?.name ?? ""))
    yield invalid([...path, "function", "name"], "string does not match pattern '^[a-zA-Z0-9_-]+$'.")
  if (typeof call.function?.arguments !== "string")
    yield invalid([...path, "function", "arguments"], "expected a string.", "invalid_type")
}

/** Gemini looks for a missing signature only since the user last spoke, and for a wrong one everywhere. */
function* faultsOfSignatures(provider: Provider, { model, messages }, index: number) {
  const isInThisTurn = index > messages.findLastIndex(({ role }) => role === "user")
  for (const [place, call] of (messages[index].tool_calls ?? []).entries()) {
    const signature = call.extra_content?.google?.thought_signature
    if (!signature && place === 0 && isInThisTurn) {
      const more = `Additional data, function call \`default_api:${call.function.name}\` , position ${index}.`
      yield { message: `Function call is missing a thought_signature in functionCall parts. ${more}` }
    }
    if (signature && ![NO_SIGNATURE, callSignature(provider, model, call.function.name)].includes(signature))
      yield { message: "Corrupted thought signature." }
  }
}

function* faultsOfAssistant(provider: Provider, flavour: Flavour, request, index: number) {
  const { content, tool_calls: calls, reasoning_content, reasoning_details } = request.messages[index]
  const path = ["messages", index, "tool_calls"]
  if (calls?.length === 0) yield invalid(path, "empty array.", "empty_array")
  if (!calls && textOf(content) === "")
    yield { message: "Assistant message must have either content or tool_calls, but not none." }
  for (const [place, call] of (calls ?? []).entries()) yield* faultsOfCall(flavour, call, [...path, place])
  if (flavour.needsReasoning && calls && typeof reasoning_content !== "string")
    yield { message: "The `reasoning_content` in the thinking mode must be passed back to the API." }
  if (flavour.signsCalls) yield* faultsOfSignatures(provider, request, index)
  // A router hands each detail to the model's maker as a block of its own, so fragments must have been joined.
  for (const { text, signature } of reasoning_details ?? []) {
    if (signature !== reasoningSignature(provider, text))
      yield { message: "Provider returned error: Invalid `signature` in `thinking` block" }
  }
}

function* faultsOfOrder(flavour: Flavour, messages) {
  let open = []
  for (const [index, { role, tool_call_id: id, tool_calls: calls = [] }] of [...messages, {}].entries()) {
    if (role === "tool") {
      if (!open.includes(id))
        yield invalid(["messages", index], "a 'tool' message must respond to a preceding message with 'tool_calls'.")
      open = open.filter((other) => other !== id)
      continue
    }
    if (open.length > 0) {
      const rule = "An assistant message with 'tool_calls' must be followed by tool messages responding to each"
      yield { message: `${rule} 'tool_call_id'. These have none: ${open.join(", ")}`, param: "messages" }
    }
    if (flavour.refusesUserAfterTool && role === "user" && messages[index - 1]?.role === "tool")
      yield { message: "Unexpected role 'user' after role 'tool'", type: "invalid_request_message_order" }
    open = calls.map((call) => call.id)
  }
  if (!["user", "tool"].includes(messages.at(-1)?.role)) yield { message: "Expected last role User or Tool" }
  if (repeated(messages.flatMap(({ tool_calls: calls = [] }) => calls.map(({ id }) => id))))
    yield { message: "Duplicate value for 'tool_call_id'", param: "messages" }
}

export function* faultsOf(provider: Provider, flavour: Flavour, request): Iterable<Fault> {
  if (hasLoneSurrogate(request)) yield { message: "We could not parse the JSON body of your request." }
  yield* faultsOfParameters(flavour, request)
  for (const [index, message] of request.messages.entries()) {
    const { role } = message
    if ((role !== "assistant" && !MESSAGE_FIELDS[role]) || (role === "developer" && flavour.refusesDeveloper))
      yield invalid(["messages", index, "role"], `'${role}' is not supported.`)
    yield* extras(flavour, ["messages", index], message, MESSAGE_FIELDS[role] ?? flavour.assistantFields, role)
    yield* faultsOfContent(provider, flavour, message, index)
    if (role === "assistant") yield* faultsOfAssistant(provider, flavour, request, index)
  }
  yield* faultsOfOrder(flavour, request.messages)
}
