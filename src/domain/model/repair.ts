/** Reads an API's refusal for the stored item that caused it. */
import type { Repair } from "../session/events.ts"
import { isThinking, type Message, type ToolDefinition } from "./message.ts"

const hasImage = ({ content }: Message): boolean =>
  content.some((block) => (block.type === "tool_result" ? block.content : [block]).some(({ type }) => type === "image"))

/** What could be taken out so that the request passes, least first. Empty when nothing stored is at fault. */
export const repairsFor = (
  complaint: string,
  { messages, tools }: { readonly messages: ReadonlyArray<Message>; readonly tools: ReadonlyArray<ToolDefinition> },
): ReadonlyArray<Repair> => {
  const tool = tools[Number(/\btools[.[](\d+)/.exec(complaint)?.[1])]?.name
  if (tool !== undefined) return tool.startsWith("mcp__") ? [{ drop: "tool", tool }] : []

  const path = /messages[.[](\d+)(?:\]?\.content[.[](\d+))?/.exec(complaint)
  const [message, block] = [Number(path?.[1]), Number(path?.[2])]
  const named = messages[message]
  if (/signature|thinking/i.test(complaint) && messages.some(({ content }) => content.some(isThinking))) {
    return [{ drop: "thinking" }]
  }
  if (/image|too large|maximum size|\b413\b/i.test(complaint) && messages.some(hasImage)) {
    return named && hasImage(named) ? [{ drop: "images", message }, { drop: "images" }] : [{ drop: "images" }]
  }
  if (!named) return []
  const whole: Repair = { drop: "content", message }
  return named.content.length > 1 && block < named.content.length ? [{ ...whole, block }, whole] : [whole]
}

export const describeRepair = ({ drop, block, tool }: Repair): string =>
  ({
    thinking: "its earlier thinking",
    images: "the images",
    content: block === undefined ? "that message" : "that part of the message",
    tool: `the tool ${tool}`,
  })[drop]
