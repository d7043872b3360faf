/** What to take out of a conversation after its model has refused a part of it. */
import { MAX_REQUEST_IMAGE_CHARS } from "../../domain/limits.ts"
import { isThinking, type Message } from "../../domain/model/message.ts"
import type { Repair } from "../../domain/session/events.ts"
import { imageChars } from "../../domain/session/images.ts"
import type { ModelRequest, Refused } from "../../services/model-client.ts"

const hasImage = ({ content }: Message): boolean =>
  content.some((block) => (block.type === "tool_result" ? block.content : [block]).some(({ type }) => type === "image"))

/** What could be taken out so that the request passes, least first. Empty when nothing stored is at fault. */
export const repairsFor = (
  refused: Refused,
  { messages, tools }: Pick<ModelRequest, "messages" | "tools">,
): ReadonlyArray<Repair> => {
  const { message, block = Infinity } = refused
  const tool = tools[refused.tool ?? -1]?.name
  if (tool !== undefined) return tool.startsWith("mcp__") ? [{ drop: "tool", tool }] : []

  const named = messages[message ?? -1]
  if (refused.thinking && messages.some(({ content }) => content.some(isThinking))) return [{ drop: "thinking" }]
  if (refused.images && messages.some(hasImage)) {
    return named && hasImage(named) ? [{ drop: "images", message }, { drop: "images" }] : [{ drop: "images" }]
  }
  if (!named) return []
  const whole: Repair = { drop: "content", message }
  return named.content.length > 1 && block < named.content.length ? [{ ...whole, block }, whole] : [whole]
}

/**
 * The repair that a request with too much in images needs before it is made. It frees half of the limit, so that the
 * next image does not cost the prompt cache again, but it spares those that the model has yet to see.
 */
export const repairForSize = (messages: ReadonlyArray<Message>): Repair | undefined => {
  const sizes = messages.map(({ content }) => imageChars(content))
  if (sizes.reduce((sum, size) => sum + size, 0) <= MAX_REQUEST_IMAGE_CHARS) return undefined
  const unseen = Math.min(sizes.at(-1) ?? 0, MAX_REQUEST_IMAGE_CHARS)
  return { drop: "images", keep: Math.max(unseen, MAX_REQUEST_IMAGE_CHARS / 2) }
}

export const describeRepair = ({ drop, block, tool }: Repair): string =>
  ({
    thinking: "its earlier thinking",
    images: "the images",
    content: block === undefined ? "that message" : "that part of the message",
    tool: `the tool ${tool}`,
  })[drop]
