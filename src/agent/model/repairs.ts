/** What to take out of a conversation after its model has refused a part of it. */
import { Array as Arr } from "effect"
import { MAX_REQUEST_IMAGE_CHARS } from "../../domain/limits.ts"
import { isMcpTool } from "../../domain/mcp/names.ts"
import { isThinking, type Message } from "../../domain/model/message.ts"
import type { Repair } from "../../domain/session/events.ts"
import { imageChars, imageCharsOf, imagesIn } from "../../domain/transcript/images.ts"
import type { ModelRequest, Refused } from "../../services/model-client.ts"

/** Repairs that are tried together. */
export type Remedy = Arr.NonEmptyReadonlyArray<Repair>

const hasImage = (message: Message | undefined): boolean => imagesIn(message?.content ?? []).length > 0

const imageRemedies = (
  { message, places = [], maxImages }: Refused,
  messages: ReadonlyArray<Message>,
): ReadonlyArray<Remedy> => {
  const named = (places.length > 0 ? places : [{ message }]).filter((place) => hasImage(messages[place.message ?? -1]))
  const exactly = named.map((place): Repair => ({ drop: "images", ...place }))
  const remedies: Array<Remedy> = Arr.isReadonlyArrayNonEmpty(exactly) ? [exactly] : []

  // With fewer of the old images the model can still be shown a new one. Half go, so that the next few fit too.
  const images = imagesIn(messages.flatMap(({ content }) => content))
  if (maxImages && images.length > maxImages) {
    const unseen = imagesIn(messages.at(-1)?.content ?? []).length
    const kept = images.slice(-Math.min(maxImages, Math.max(unseen, Math.ceil(maxImages / 2))))
    const fewer: Remedy = [{ drop: "images", keep: imageChars(kept) }]
    if (places.length === 0 || named.some((place) => place.message === messages.length - 1)) remedies.unshift(fewer)
  }
  return [...remedies, [{ drop: "images" }]]
}

/** What could be taken out so that the request passes, least first. Empty when nothing stored is at fault. */
export const remediesFor = (
  refused: Refused,
  { messages, tools }: Pick<ModelRequest, "messages" | "tools">,
): ReadonlyArray<Remedy> => {
  const { message, block = Infinity } = refused
  const tool = (tools.find(({ name }) => name === refused.toolName) ?? tools[refused.tool ?? -1])?.name
  if (tool !== undefined) return isMcpTool(tool) ? [[{ drop: "tool", tool }]] : []

  const named = messages[message ?? -1]
  if (refused.thinking && messages.some(({ content }) => content.some(isThinking))) return [[{ drop: "thinking" }]]
  if (refused.images && messages.some(hasImage)) return imageRemedies(refused, messages)
  if (!named) return []
  const whole: Repair = { drop: "content", message }
  return named.content.length > 1 && block < named.content.length ? [[{ ...whole, block }], [whole]] : [[whole]]
}

/**
 * The repair that a request with too much in images needs before it is made. It frees half of the limit, so that the
 * next image does not cost the prompt cache again, but it spares those that the model has yet to see.
 */
export const repairForSize = (messages: ReadonlyArray<Message>): Repair | undefined => {
  const sizes = messages.map(imageCharsOf)
  if (sizes.reduce((sum, size) => sum + size, 0) <= MAX_REQUEST_IMAGE_CHARS) return undefined
  const unseen = Math.min(sizes.at(-1) ?? 0, MAX_REQUEST_IMAGE_CHARS)
  return { drop: "images", keep: Math.max(unseen, MAX_REQUEST_IMAGE_CHARS / 2) }
}

export const describeRepair = ({ drop, block, tool, keep }: Repair): string =>
  ({
    thinking: "its earlier thinking",
    images: keep === undefined ? "the images or PDFs" : "the oldest images or PDFs",
    content: block === undefined ? "that message" : "that part of the message",
    tool: `the tool ${tool}`,
  })[drop]
