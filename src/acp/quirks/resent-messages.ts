/** For the clients that send earlier messages again with a new one, where they must not hide its slash command. */
import type { PromptBlock } from "../../domain/prompt.ts"

const EARLIER = "message:earlier"

/** A message that a client sent along with a later one, as an attachment. */
export const earlierMessage = (text: string): PromptBlock => ({ type: "resource", resource: { uri: EARLIER, text } })

export const earlierTextIn = (block: PromptBlock): string | undefined =>
  block.type === "resource" && block.resource.uri === EARLIER && "text" in block.resource
    ? block.resource.text
    : undefined

export const isCommand = (text: string): boolean => /^\/[\w:-]+(?:\s|$)/.test(text)
