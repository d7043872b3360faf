/** Words a request for Anthropic's Messages API. */
import type { MessageCreateParamsStreaming, ThinkingConfigParam } from "@anthropic-ai/sdk/resources/messages"
import { type Block, isThinking, type Message, type Native, pdfIn } from "../../../domain/model/message.ts"
import { hasPdf } from "../../../domain/transcript/images.ts"
import type { Quirks } from "../quirks.ts"
import type { Adapter } from "./adapter.ts"
import { messagesReader } from "./messages-reply.ts"

const THINKING_BUDGET = 10_000

const thinkingFor = ({ thinking, maxOutput = 0 }: Quirks): ThinkingConfigParam | undefined => {
  if (thinking === "adaptive") return { type: "adaptive", display: "summarized" }
  return thinking === "budget" && maxOutput > THINKING_BUDGET
    ? { type: "enabled", budget_tokens: THINKING_BUDGET }
    : undefined
}

const needsWording = (block: Block): boolean => block.type === "thinking" || "native" in block

const onWire = (block: Block, { unsignedThinking }: Quirks): ReadonlyArray<Block> => {
  if (block.type === "thinking" && block.signature === "" && !unsignedThinking) return []
  if (!("native" in block)) return [block]
  const { native, ...plain } = block
  return isThinking(block) && native?.api !== "messages" ? [] : [plain]
}

const withDocuments = (block: Block): object => {
  if (block.type === "tool_result") return { ...block, content: block.content.map(withDocuments) }
  const pdf = pdfIn(block)
  return pdf ? { type: "document", source: { type: "base64", media_type: "application/pdf", data: pdf.data } } : block
}

/** A signature covers the tools as they were sent, so thinking that was signed without this flag rules it out. */
const allowsEagerInput = ({ content }: Message): boolean =>
  content.every((block) => !isThinking(block) || "native" in block)

export const adapter: Adapter = ({ model, effort, system, tools, messages }, quirks) => {
  const marker = quirks.cacheMarkers && { cache_control: { type: "ephemeral", ...(quirks.hourCache && { ttl: "1h" }) } }
  const isEager = quirks.eagerInput && messages.every(allowsEagerInput)
  const native: Native | undefined = isEager ? { api: "messages", model, fields: {} } : undefined

  // The last two user messages are marked: the newest writes the cache, and the one before finds the last request's
  // entry however many blocks lie between.
  const word = (message: Message, index: number): object => {
    const { role, content } = message
    if (role === "assistant")
      return content.some(needsWording) ? { role, content: content.flatMap((block) => onWire(block, quirks)) } : message
    const blocks = hasPdf(message) ? content.map(withDocuments) : content
    if (index < messages.length - 3) return blocks === content ? message : { role, content: blocks }
    return { role, content: blocks.map((block, at) => (at === blocks.length - 1 ? { ...block, ...marker } : block)) }
  }
  const body: { readonly [Key in keyof MessageCreateParamsStreaming]?: unknown } = {
    model,
    max_tokens: quirks.maxOutput,
    stream: true,
    thinking: thinkingFor(quirks),
    output_config: quirks.efforts.includes(effort) ? { effort } : undefined,
    system: [{ type: "text", text: system, ...marker }],
    ...(tools.length > 0 && {
      tools: isEager ? tools.map((tool) => ({ ...tool, eager_input_streaming: true })) : tools,
    }),
    messages: messages.map(word),
  }
  return {
    path: "/v1/messages",
    headers: { "anthropic-version": quirks.version },
    body,
    read: (deltas) => messagesReader(deltas, native),
  }
}
