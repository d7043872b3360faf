/** Reads an API's refusal for the stored item that caused it. */
import type { Repair } from "./events.ts"
import { isThinking, type Message } from "./message.ts"

const hasImage = ({ content }: Message): boolean =>
  content.some((block) => (block.type === "tool_result" ? block.content : [block]).some(({ type }) => type === "image"))

/** What to take out so that the request passes; undefined when the history is not at fault. */
export const repairFor = (complaint: string, messages: ReadonlyArray<Message>): Repair | undefined => {
  const index = Number(/messages[.[](\d+)/.exec(complaint)?.[1])
  const named = messages[index]
  if (/signature|thinking/i.test(complaint) && messages.some(({ content }) => content.some(isThinking))) {
    return { drop: "thinking" }
  }
  if (/image|too large|maximum size|\b413\b/i.test(complaint) && messages.some(hasImage)) {
    return { drop: "images", message: named && hasImage(named) ? index : undefined }
  }
  return named && { drop: "content", message: index }
}

export const describeRepair = ({ drop }: Repair): string =>
  ({ thinking: "its earlier thinking", images: "the images", content: "that message" })[drop]
