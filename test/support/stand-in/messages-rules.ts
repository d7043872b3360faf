/** The reasons for which the real Messages API refuses a request. Fields are those that its SDK declares. */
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

const PARAMETERS = `model max_tokens messages system tools tool_choice stream thinking output_config cache_control
  metadata stop_sequences service_tier speed container diagnostics inference_geo`
const TOOL_FIELDS = `name description input_schema type cache_control eager_input_streaming strict defer_loading
  allowed_callers input_examples`
const BLOCK_FIELDS = {
  text: "type text cache_control citations",
  image: "type source cache_control transformations",
  document: "type source cache_control citations context title",
  tool_use: "type id name input cache_control caller toolset_name",
  tool_result: "type tool_use_id content is_error status cache_control toolset_name",
  thinking: "type thinking signature",
  redacted_thinking: "type data",
}
const BLOCKS_OF_ROLE = {
  user: ["text", "image", "document", "tool_result"],
  assistant: ["text", "tool_use", "thinking", "redacted_thinking"],
}
const EFFORTS = ["low", "medium", "high", "xhigh", "max"]

const MANY_IMAGES = 20
const MAX_SIDE = 8000
const MAX_SIDE_AMONG_MANY = 2000

/** A thinking block is signed together with everything that the model had been sent before it. */
export const signatureFor = (provider: Provider, request, upTo: number, thinking: string) => {
  const earlier = request.messages.slice(0, upTo).flatMap((message) => message.content)
  const signed = [request.system, request.tools, earlier.filter((block) => block.type !== "thinking"), thinking]
  return seal(provider, ...signed)
}

const at = (path: string, why: string): Fault => ({ message: `${path}: ${why}` })

const extras = (path: string, value: object, known: string) =>
  unknownFields(value, known).map((key) => at(path ? `${path}.${key}` : key, "Extra inputs are not permitted"))

/** Every block of the messages with its path, those inside results too. */
const blocksOf = (request) =>
  request.messages.flatMap(({ role, content }, message) =>
    content.flatMap((block, index) => {
      const path = `messages.${message}.content.${index}`
      const inner = block.type === "tool_result" ? block.content : []
      return [
        ...inner.map((part, place) => ({ block: part, role, message, path: `${path}.content.${place}` })),
        { block, role, message, path },
      ]
    }),
  )

const idsOf = (message, type: string, key: string) =>
  (message?.content ?? []).filter((block) => block.type === type).map((block) => block[key])

function* faultsOfParameters(request) {
  yield* extras("", request, PARAMETERS)
  if (!(request.max_tokens >= 1)) yield at("max_tokens", "Field required")
  const { thinking, output_config: output = {} } = request
  if (thinking)
    yield* extras("thinking", thinking, `type display ${thinking.type === "enabled" ? "budget_tokens" : ""}`)
  if (thinking?.type === "enabled" && !(thinking.budget_tokens >= 1024 && thinking.budget_tokens < request.max_tokens))
    yield at("thinking.enabled.budget_tokens", "must be at least 1024, and less than `max_tokens`")
  yield* extras("output_config", output, "effort format")
  if (output.effort && !EFFORTS.includes(output.effort))
    yield at("output_config.effort", `Input should be one of ${EFFORTS.join(", ")}`)
}

function* faultsOfTools({ tools = [] }) {
  if (repeated(tools.map(({ name }) => name))) yield at("tools", "Tool names must be unique.")
  for (const [index, tool] of tools.entries()) {
    const path = `tools.${index}.custom`
    yield* extras(path, tool, TOOL_FIELDS)
    if (!isToolName(tool.name)) yield at(`${path}.name`, "String should match pattern '^[a-zA-Z0-9_-]{1,64}$'")
    // An array under `items` is how drafts before 2020-12 wrote a tuple.
    if (!isObjectSchema(tool.input_schema) || JSON.stringify(tool.input_schema).includes('"items":['))
      yield at(`${path}.input_schema`, "JSON schema is invalid. It must match JSON Schema draft 2020-12")
  }
}

function* faultsOfMessage({ messages }, index: number) {
  const path = `messages.${index}`
  const { role, content } = messages[index]
  yield* extras(path, messages[index], "role content")
  if (role !== (index % 2 === 0 ? "user" : "assistant")) yield at(path, "roles must alternate, starting with the user")
  if (content.length === 0) yield at(path, "all messages must have non-empty content")
  const asked = idsOf(messages[index - 1], "tool_use", "id")
  if (idsOf({ content }, "tool_result", "tool_use_id").join() !== asked.join())
    yield at(path, "Each `tool_use` block must have a corresponding `tool_result` block in the next message")
  if (content.slice(0, asked.length).some((block) => block.type !== "tool_result"))
    yield at(path, "`tool_result` blocks must come first")
}

function* faultsOfBlock(provider: Provider, request, { block, role, message, path }) {
  if (!BLOCKS_OF_ROLE[role]?.includes(block.type)) return yield at(path, `Input tag '${block.type}' is not expected`)
  yield* extras(`${path}.${block.type}`, block, BLOCK_FIELDS[block.type])
  if (block.type === "text" && block.text.trim() === "")
    yield at(path, "text content blocks must contain non-whitespace text")
  if (block.type === "tool_use") {
    if (!/^[\w-]{1,64}$/.test(block.id))
      yield at(`${path}.tool_use.id`, "String should match pattern '^[a-zA-Z0-9_-]+$'")
    if (typeof block.input !== "object" || block.input === null || Array.isArray(block.input))
      yield at(`${path}.tool_use.input`, "Input should be a valid dictionary")
  }
  if (block.type === "thinking" && block.signature !== signatureFor(provider, request, message, block.thinking))
    yield at(path, "Invalid `signature` in `thinking` block")
}

/** Markers are read in the order tools, system, messages. */
function* faultsOfMarkers(request, blocks) {
  const markers = [
    ...(request.tools ?? []).map((block, index) => ({ block, path: `tools.${index}` })),
    ...[request.system ?? []].flat().map((block, index) => ({ block, path: `system.${index}` })),
    ...blocks,
  ].flatMap(({ block, path }) => (block.cache_control ? [{ path: `${path}.cache_control`, ...block }] : []))
  if (markers.length > 4) yield { message: "A maximum of 4 blocks with cache_control may be provided." }
  let shortest = "1h"
  for (const { path, cache_control: marker } of markers) {
    const { type, ttl = "5m" } = marker
    yield* extras(path, marker, "type ttl")
    if (type !== "ephemeral") yield at(`${path}.type`, "Input should be 'ephemeral'")
    if (ttl !== "5m" && ttl !== "1h") yield at(`${path}.ttl`, "Input should be '5m' or '1h'")
    if (ttl === "1h" && shortest === "5m")
      yield at(`${path}.ttl`, "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.")
    shortest = ttl
  }
}

/** Only a PNG is measured. */
const longestSide = ({ data }) => {
  const head = Buffer.from(data.slice(0, 32), "base64")
  const isPng = head.length === 24 && head.toString("latin1", 1, 4) === "PNG"
  return isPng ? Math.max(head.readUInt32BE(16), head.readUInt32BE(20)) : 0
}

/** The API promises the details of these errors and not their wording, so the wording here gives nothing away. */
function* faultsOfImages(provider: Provider, blocks) {
  const images = blocks.filter(({ block }) => block.type === "image")
  const media = blocks.filter(({ block }) => ["image", "document"].includes(block.type))
  const pathsOf = (isAtFault) => media.filter(({ block }) => isAtFault(block.source)).map(({ path }) => path)
  const limit = images.length > MANY_IMAGES ? MAX_SIDE_AMONG_MANY : MAX_SIDE
  const faults = [
    {
      error_code: "image_dimensions_too_large",
      max_side_length_pixels: limit,
      paths: pathsOf((source) => longestSide(source) > limit),
    },
    { error_code: "media_processing_failed", paths: pathsOf(({ data }) => provider.unreadable.includes(data)) },
  ]
  for (const details of faults) if (details.paths.length > 0) yield { message: "Some content is unusable.", details }
}

export function* faultsOf(provider: Provider, request): Iterable<Fault> {
  if (hasLoneSurrogate(request)) yield { message: "The request body is not valid JSON: no low surrogate in string" }
  yield* faultsOfParameters(request)
  yield* faultsOfTools(request)
  if (request.messages.at(-1)?.role !== "user") yield { message: "The conversation must end with a user message." }
  if (repeated(request.messages.flatMap((message) => idsOf(message, "tool_use", "id"))))
    yield { message: "`tool_use` ids must be unique" }
  for (const index of request.messages.keys()) yield* faultsOfMessage(request, index)
  const blocks = blocksOf(request)
  for (const placed of blocks) yield* faultsOfBlock(provider, request, placed)
  yield* faultsOfMarkers(request, blocks)
  yield* faultsOfImages(provider, blocks)
}

export function* faultsOfHeaders(headers, needsKey: boolean): Iterable<Fault> {
  if (needsKey && !headers["x-api-key"] && !/^Bearer \S/.test(headers.authorization ?? ""))
    yield { status: 401, type: "authentication_error", message: "x-api-key header is required" }
  if (!/^\d{4}-\d\d-\d\d$/.test(headers["anthropic-version"] ?? "")) yield at("anthropic-version", "header is required")
}
