/** CodeCompanion puts other text before the user's words. This puts the words first, and attaches the rest. */
import { Predicate } from "effect"
import type { Prompt, PromptBlock } from "../../domain/prompt.ts"
import { earlierMessage, isCommand } from "./resent-messages.ts"

const CODE_COMPANION = "CodeCompanion.nvim"
const SHARED_RULES = /^Sharing `([^`\n]+)`:\n\n---\n(.*)\n---$/s
const SHARED_FILE = /^Sharing the following file as context: (.+)$/

/** It sends rule files and shared files as plain text. This gives the block that such a text stands for. */
const asAttachment = (block: PromptBlock): PromptBlock | undefined => {
  const text = block.type === "text" ? block.text : ""
  const [, name, rules] = SHARED_RULES.exec(text) ?? []
  if (rules !== undefined) return { type: "resource", resource: { uri: `rules:${name}`, text: rules } }
  const [, path] = SHARED_FILE.exec(text) ?? []
  return path === undefined ? undefined : { type: "resource_link", uri: path, name: path }
}

/** It puts those texts before the user's words, where they would hide a command and become the title. */
const wordsFirst = (prompt: Prompt): Prompt => {
  const attachments = prompt.slice(0, -1).map(asAttachment)
  return [...prompt.filter((_, index) => !attachments[index]), ...attachments.filter(Predicate.isNotUndefined)]
}

/** It sends a cancelled prompt again before the next one, so `/undo` would set the model back to work. */
const commandFirst = (prompt: Prompt): Prompt => {
  const [before, last] = [prompt.at(-2), prompt.at(-1)]
  // Text that ends in white space is no message of its own, but the start of a sentence that `last` goes on with.
  const isOwnMessage = before?.type === "text" && before.text === before.text.trimEnd()
  if (!isOwnMessage || last?.type !== "text" || !isCommand(last.text)) return prompt
  const attach = (block: PromptBlock): PromptBlock =>
    block.type === "text" ? (asAttachment(block) ?? earlierMessage(block.text)) : block
  return [last, ...prompt.slice(0, -1).map(attach)]
}

/** A user's own adapter may give another name or none, so shared text before the user's words is its mark. */
const isCodeCompanion = (clientName: string | undefined, prompt: Prompt): boolean =>
  clientName === CODE_COMPANION || prompt.slice(0, -1).some((block) => asAttachment(block) !== undefined)

/** The prompt as its user meant it. One from any other client is given back as it is. */
export const correctPrompt = (clientName: string | undefined, prompt: Prompt): Prompt =>
  isCodeCompanion(clientName, prompt) ? wordsFirst(commandFirst(prompt)) : prompt
