/** Words a request for the Responses API. Nothing is stored there, so each request replays the items of earlier replies. */
import type { ResponseCreateParamsStreaming } from "openai/resources/responses/responses"
import type { Block, UserBlock } from "../../../domain/model/message.ts"
import type { Quirks } from "../quirks.ts"
import { type Adapter, sealedFields } from "./adapter.ts"
import { dataUrl, fileOf, fitId, splitResults } from "./openai-shapes.ts"
import { responsesReader } from "./responses-reply.ts"

const MAX_ID_CHARS = 64

const assistantItems = (content: ReadonlyArray<Block>, model: string, { itemIds }: Quirks): ReadonlyArray<object> => {
  // The API refuses reasoning with no item after it, and the id of an item whose reasoning is missing.
  const blocks = content.slice(0, content.findLastIndex(({ type }) => type !== "thinking") + 1)
  const hasReasoning = blocks.some(({ type }) => type === "thinking")
  return blocks.flatMap((block): ReadonlyArray<object> => {
    const own = "native" in block ? sealedFields(block.native, "responses", model) : undefined
    const { afterReasoning, id, ...fields } = own ?? {}
    const item = { ...fields, id: itemIds && id && (hasReasoning || !afterReasoning) ? id : undefined }
    switch (block.type) {
      case "thinking":
        return own ? [item] : []
      case "text": {
        const parts = [{ type: "output_text", text: block.text, annotations: [] }]
        return [{ type: "message", status: "completed", ...item, role: "assistant", content: parts }]
      }
      case "tool_use": {
        const call = {
          call_id: fitId(block.id, MAX_ID_CHARS),
          name: block.name,
          arguments: JSON.stringify(block.input),
        }
        return [{ type: "function_call", ...item, ...call }]
      }
      default:
        return []
    }
  })
}

const partOf = (block: UserBlock): object => {
  if (block.type === "image") return { type: "input_image", image_url: dataUrl(block), detail: "auto" }
  return block.pdf ? { type: "input_file", ...fileOf(block.pdf) } : { type: "input_text", text: block.text }
}

const userItems = (content: ReadonlyArray<Block>): ReadonlyArray<object> => {
  const { results, said } = splitResults(content)
  const parts = said.map(partOf)
  return [
    ...results.map(({ id, text }) => ({
      type: "function_call_output",
      call_id: fitId(id, MAX_ID_CHARS),
      output: text,
    })),
    ...(parts.length > 0 ? [{ type: "message", role: "user", content: parts }] : []),
  ]
}

export const adapter: Adapter = ({ model, effort, system, tools, messages, sessionId }, quirks) => {
  const worded = messages.map(({ role, content }) =>
    role === "assistant" ? assistantItems(content, model, quirks) : userItems(content),
  )
  const reasoning = { ...(quirks.efforts.includes(effort) && { effort }), ...(quirks.summaries && { summary: "auto" }) }
  const body: { readonly [Key in keyof ResponseCreateParamsStreaming]?: unknown } = {
    model,
    stream: true,
    store: false,
    include: quirks.sealedReasoning ? ["reasoning.encrypted_content"] : undefined,
    reasoning: Object.keys(reasoning).length > 0 ? reasoning : undefined,
    prompt_cache_key: quirks.cacheKey ? sessionId : undefined,
    max_output_tokens: quirks.maxOutput,
    instructions: system,
    ...(tools.length > 0 && {
      // A strict schema would make every parameter a required one.
      tools: tools.map(({ input_schema: parameters, ...tool }) => ({
        type: "function",
        ...tool,
        parameters,
        strict: false,
      })),
    }),
    input: worded.flat(),
  }
  return {
    path: "/responses",
    body,
    sources: worded.flatMap((made, index) => made.map(() => index)),
    read: (deltas) => responsesReader(deltas, model),
  }
}
