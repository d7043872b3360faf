/** Words a request for Chat Completions. */
import { Predicate } from "effect"
import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions"
import { digest } from "../../../domain/digest.ts"
import {
  type Block,
  type Native,
  textBlock,
  type ToolDefinition,
  type UserBlock,
} from "../../../domain/model/message.ts"
import type { Quirks } from "../quirks.ts"
import { type Adapter, sealedFields } from "./adapter.ts"
import { chatReader, REASONING_FIELDS } from "./chat-reply.ts"
import { dataUrl, fileOf, fitId, isPlainText, splitResults, textIn } from "./openai-shapes.ts"

const MAX_ID_CHARS = 40
/** Gemini takes this for a call that it did not make. */
const NO_SIGNATURE = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } }
const NO_IMAGE = textBlock("[An image was left out here, since this model cannot see images. Tell the user so.]")

const idFor = (id: string, { shortCallIds }: Quirks): string =>
  shortCallIds && !/^[a-z\d]{9}$/i.test(id) ? digest(id).slice(0, 9) : fitId(id, MAX_ID_CHARS)

const partOf = (block: UserBlock): object => {
  if (block.type === "image") return { type: "image_url", image_url: { url: dataUrl(block) } }
  return block.pdf ? { type: "file", file: fileOf(block.pdf) } : block
}

/** Plain text where that will do, since many servers take nothing else. */
const contentOf = (blocks: ReadonlyArray<UserBlock>, marker?: object): string | ReadonlyArray<object> =>
  !marker && blocks.every(isPlainText)
    ? textIn(blocks)
    : blocks.map((block, index) => ({
        ...partOf(block),
        ...(index === blocks.length - 1 && marker),
      }))

/** Reasoning goes back in the field that it came in. */
const reasoningOf = (content: ReadonlyArray<Block>, model: string, { reasoningBack }: Quirks): object => {
  if (reasoningBack === "refused") return {}
  const block = content.find((one) => one.type === "thinking")
  const fields = block?.native?.api === "chat" ? block.native.fields : {}
  const name = REASONING_FIELDS.find((field) => field in fields)
  const details = sealedFields(block?.native, "chat", model)?.reasoning_details
  return {
    ...(reasoningBack === "required" && { reasoning_content: "" }),
    ...(name && { [name]: block?.thinking }),
    ...(details !== undefined && { reasoning_details: details }),
  }
}

const assistantMessage = (content: ReadonlyArray<Block>, model: string, quirks: Quirks): object => {
  const signatureIn = (native: Native | undefined): object | undefined =>
    quirks.ownSignatures ? sealedFields(native, "chat", model) : undefined
  const words = content.find((block) => block.type === "text")
  const calls = content
    .filter((block) => block.type === "tool_use")
    .map(({ id, name, input, native }, index) => ({
      id: idFor(id, quirks),
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
      ...(signatureIn(native) ?? (quirks.signedCalls && index === 0 && NO_SIGNATURE)),
    }))
  return {
    role: "assistant",
    content: textIn(content) || null,
    ...signatureIn(words && "native" in words ? words.native : undefined),
    ...reasoningOf(content, model, quirks),
    ...(calls.length > 0 && { tool_calls: calls }),
  }
}

const userMessages = (content: ReadonlyArray<Block>, quirks: Quirks, marker?: object): ReadonlyArray<object> => {
  const { results, said } = splitResults(content)
  const answers = results.map(({ id, text }, index) => ({
    role: "tool",
    tool_call_id: idFor(id, quirks),
    content: contentOf([textBlock(text)], said.length === 0 && index === results.length - 1 ? marker : undefined),
  }))
  if (said.length === 0) return answers
  const bridge = quirks.strictRoles && answers.length > 0 ? [{ role: "assistant", content: "I have the results." }] : []
  const readable = quirks.images ? said : said.map((block) => (block.type === "image" ? NO_IMAGE : block))
  return [...answers, ...bridge, { role: "user", content: contentOf(readable, marker) }]
}

/** A property may be named `const` too, but then its value is a schema. */
const constToEnum = (_: string, value: unknown): unknown => {
  if (!Predicate.isObject(value) || !("const" in value) || Predicate.isObject(value.const)) return value
  const { const: only, ...rest } = value
  return { ...rest, enum: [only] }
}

const toolFor = ({ name, description, input_schema: schema }: ToolDefinition, { constAsEnum }: Quirks): object => {
  const parameters: unknown = constAsEnum ? JSON.parse(JSON.stringify(schema, constToEnum)) : schema
  return { type: "function", function: { name, description, parameters } }
}

export const adapter: Adapter = ({ model, effort, system, tools, messages, sessionId }, quirks) => {
  const marker = quirks.cacheMarkers
    ? { cache_control: { type: "ephemeral", ...(quirks.hourCache && { ttl: "1h" }) } }
    : undefined
  const worded = messages.map(({ role, content }, index) =>
    role === "assistant"
      ? [assistantMessage(content, model, quirks)]
      : userMessages(content, quirks, index >= messages.length - 3 ? marker : undefined),
  )
  const body: { readonly [Key in keyof ChatCompletionCreateParamsStreaming]?: unknown } = {
    model,
    stream: true,
    stream_options: quirks.usageOption ? { include_usage: true } : undefined,
    prompt_cache_key: quirks.cacheKey ? sessionId : undefined,
    [quirks.maxOutputField]: quirks.maxOutput,
    ...(quirks.efforts.includes(effort) && {
      [quirks.effortField]: quirks.effortField === "reasoning" ? { effort } : effort,
    }),
    tools: tools.length > 0 ? tools.map((tool) => toolFor(tool, quirks)) : undefined,
    messages: [{ role: quirks.systemRole, content: contentOf([textBlock(system)], marker) }, ...worded.flat()],
  }
  return {
    path: "/chat/completions",
    body,
    sources: [undefined, ...worded.flatMap((made, index) => made.map(() => index))],
    read: (deltas) => chatReader(deltas, model),
  }
}
