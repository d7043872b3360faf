/** The reasons for which the real Responses API refuses a request. Fields are those that its SDK declares. */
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
import {
  EFFORTS,
  faultsOfFile,
  faultsOfImage,
  faultsOfLength,
  invalid,
  missingParameter,
  type Path,
  unknownParameter,
} from "./openai.ts"

const PARAMETERS = `model input instructions tools tool_choice parallel_tool_calls stream stream_options store include
  reasoning text max_output_tokens temperature top_p top_logprobs truncation metadata user safety_identifier
  service_tier prompt_cache_key prompt_cache_options prompt_cache_retention background context_management conversation
  moderation previous_response_id prompt`
const TOOL_FIELDS = "type name description parameters strict allowed_callers defer_loading output_schema"
const ITEMS = {
  message: { prefix: "msg", required: ["role", "content"], optional: "phase" },
  reasoning: { prefix: "rs", required: ["summary"], optional: "content encrypted_content" },
  function_call: { prefix: "fc", required: ["call_id", "name", "arguments"], optional: "caller namespace" },
  function_call_output: { prefix: "fc", required: ["call_id", "output"], optional: "caller" },
}
const INPUT_PARTS = {
  input_text: "type text prompt_cache_breakpoint",
  input_file: "type filename file_data file_id file_url",
  input_image: "type image_url file_id detail prompt_cache_breakpoint",
}
const OUTPUT_PARTS = { output_text: "type text annotations logprobs", refusal: "type refusal" }

export const ENCRYPTED = "reasoning.encrypted_content"

export const canReason = (model: string) => !model.startsWith("gpt-4")

export const encryptedContent = (provider: Provider, model: string) => seal(provider, model)

/** The real API remembers which items came with which reasoning. Here the id of such an item says so. */
export const itemId = (type: string, serial: number, place: number, hasReasoning: boolean) =>
  type === "reasoning" ? `rs_${serial}` : `${ITEMS[type].prefix}_${place}_${hasReasoning ? "rs_" : ""}${serial}`

const reasoningIdOf = (item) => /_(rs_\d+)$/.exec(item?.id ?? "")?.[1]

const extras = (path: Path, value: object, known: string) =>
  unknownFields(value, known).map((key) => unknownParameter([...path, key]))

function* faultsOfParameters(request) {
  const { model, reasoning = {}, include = [] } = request
  yield* extras([], request, PARAMETERS)
  yield* extras(["reasoning"], reasoning, "effort summary context mode generate_summary")
  yield* extras(["stream_options"], request.stream_options ?? {}, "include_obfuscation")
  if (reasoning.effort && !EFFORTS.includes(reasoning.effort)) yield invalid(["reasoning", "effort"], "unknown value.")
  if (request.max_output_tokens < 16) yield invalid(["max_output_tokens"], "integer below minimum value 16.")
  yield* faultsOfLength(["prompt_cache_key"], request.prompt_cache_key, 64)
  if (canReason(model)) return
  if (reasoning.effort) {
    const message = "Unsupported parameter: 'reasoning.effort' is not supported with this model."
    yield { message, param: "reasoning.effort", code: "unsupported_parameter" }
  }
  if (include.includes(ENCRYPTED))
    yield { message: "Encrypted content is not supported with this model.", param: "include" }
}

function* faultsOfTool(tool, path: Path) {
  if (!tool.name) return yield missingParameter([...path, "name"])
  yield* extras(path, tool, TOOL_FIELDS)
  if (!isToolName(tool.name)) yield invalid([...path, "name"], "string does not match pattern.")
  if (!isObjectSchema(tool.parameters)) return yield invalid([...path, "parameters"], "it must be of type object.")
  const { properties = {}, required = [], additionalProperties } = tool.parameters
  if (tool.strict && (additionalProperties !== false || Object.keys(properties).length > required.length))
    yield invalid([...path, "parameters"], "a strict schema must require every property, and allow no others.")
}

function* faultsOfParts(provider: Provider, parts, known: Record<string, string>, path: Path) {
  for (const [place, part] of (Array.isArray(parts) ? parts : []).entries()) {
    if (!known[part.type]) {
      yield invalid([...path, place], `'${part.type}'. Supported values are: ${Object.keys(known).join(", ")}.`)
      continue
    }
    yield* extras([...path, place], part, known[part.type])
    if (part.type === "input_file") yield* faultsOfFile(provider, part)
    if (part.type === "input_image") yield* faultsOfImage(provider, [...path, place, "image_url"], part.image_url)
  }
}

function* faultsOfReasoning(provider: Provider, { model, store, input }, index: number) {
  const [{ id, encrypted_content: sealed, content }, next] = input.slice(index)
  if (content?.length > 0) yield invalid(["input", index, "content"], "array too long.", "array_above_max_length")
  if (!sealed && store === false) {
    const message = `Item with id '${id}' not found. Items are not persisted when \`store\` is set to false.`
    yield { status: 404, message, param: "input" }
  }
  if (sealed && sealed !== encryptedContent(provider, model))
    yield { message: `The encrypted content for item ${id} could not be verified.`, code: "invalid_encrypted_content" }
  const isFollowed = id ? reasoningIdOf(next) === id : next?.type === "function_call" || next?.role === "assistant"
  if (!isFollowed)
    yield {
      message: `Item '${id}' of type 'reasoning' was provided without its required following item.`,
      param: "input",
    }
}

function* faultsOfItem(provider: Provider, request, index: number) {
  const [item, path] = [request.input[index], ["input", index]]
  const { type = "message", id } = item
  if (!ITEMS[type]) return yield invalid([...path, "type"], `'${type}' is not supported.`)
  const { prefix, required, optional } = ITEMS[type]
  yield* extras(path, item, `type id status ${required.join(" ")} ${optional}`)
  for (const key of required) if ((item[key] ?? undefined) === undefined) yield missingParameter([...path, key])
  if (id !== undefined && !new RegExp(`^${prefix}[\\w-]*$`).test(id))
    yield invalid([...path, "id"], `'${id}'. Expected an ID that begins with '${prefix}'.`)
  for (const key of ["id", "call_id"]) yield* faultsOfLength([...path, key], item[key], 64)

  if (type === "reasoning") return yield* faultsOfReasoning(provider, request, index)
  if (type === "function_call" && !/^[\w-]+$/.test(item.name))
    yield invalid([...path, "name"], "string does not match pattern '^[a-zA-Z0-9_-]+$'.")
  if (type === "function_call" && typeof item.arguments !== "string")
    yield invalid([...path, "arguments"], "expected a string.", "invalid_type")
  yield* faultsOfParts(provider, item.output, INPUT_PARTS, [...path, "output"])
  yield* faultsOfParts(provider, item.content, item.role === "assistant" ? OUTPUT_PARTS : INPUT_PARTS, [
    ...path,
    "content",
  ])
  const needed = reasoningIdOf(item)
  if (needed && !request.input.slice(0, index).some((earlier) => earlier.id === needed)) {
    const message = `Item '${id}' of type '${type}' was provided without its required 'reasoning' item: '${needed}'.`
    yield { message, param: "input" }
  }
}

function* faultsOfPairing(input) {
  const idsOf = (type: string) => input.filter((item) => item.type === type).map((item) => item.call_id)
  const [calls, outputs] = [idsOf("function_call"), idsOf("function_call_output")]
  for (const id of calls) if (!outputs.includes(id)) yield `No tool output found for function call ${id}.`
  for (const id of outputs)
    if (!calls.includes(id)) yield `No tool call found for function call output with call_id ${id}.`
  const twice = repeated(input.flatMap(({ id }) => id ?? [])) ?? repeated(calls) ?? repeated(outputs)
  if (twice) yield `Duplicate item found with id ${twice}. Remove duplicate items from your input and try again.`
}

export function* faultsOf(provider: Provider, request): Iterable<Fault> {
  if (hasLoneSurrogate(request)) yield { message: "We could not parse the JSON body of your request." }
  yield* faultsOfParameters(request)
  for (const [index, tool] of (request.tools ?? []).entries()) yield* faultsOfTool(tool, ["tools", index])
  if (!request.input?.length) return yield missingParameter(["input"])
  if (typeof request.input === "string") return
  for (const index of request.input.keys()) yield* faultsOfItem(provider, request, index)
  for (const message of faultsOfPairing(request.input)) yield { message, param: "input" }
}
