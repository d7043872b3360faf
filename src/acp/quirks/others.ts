/**
 * Where one client departs from the protocol, and what it means by that. Each correction applies only to its own
 * client, which is known by the name in its `clientInfo` or by a mark in the message that no other client makes.
 * The two long ones have files of their own: `avante.ts` and `markdown.ts`.
 */
import { Predicate } from "effect"
import type { Prompt, PromptBlock } from "../../domain/prompt.ts"

const EARLIER = "message:earlier"

/** A message that a client sent along with a later one, as an attachment. */
export const earlierMessage = (text: string): PromptBlock => ({ type: "resource", resource: { uri: EARLIER, text } })

export const earlierTextIn = (block: PromptBlock): string | undefined =>
  block.type === "resource" && block.resource.uri === EARLIER && "text" in block.resource
    ? block.resource.text
    : undefined

export const isCommand = (text: string): boolean => /^\/[\w:-]+(?:\s|$)/.test(text)

// CodeCompanion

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

/** The prompt as its user meant it. */
export const correctPrompt = (clientName: string | undefined, prompt: Prompt): Prompt =>
  isCodeCompanion(clientName, prompt) ? wordsFirst(commandFirst(prompt)) : prompt

// acpx

/** It refuses a path outside its folder with no error code of its own. The sentence is its mark. */
export const isOutsideClientFolder = (errorText: string): boolean => errorText.includes("outside allowed cwd subtree")

// agent-shell

/** Outside a load, it calls a `user_message_chunk` the agent's bug, or drops it. */
export const showsLivePrompts = (clientName: string | undefined): boolean => clientName !== "agent-shell"

// Harbor

/**
 * It sets a model only if the session offers it, and otherwise runs the task on the default one without a word. Its
 * variable, which holds `PROVIDER/ID`, is its mark.
 */
export const harborModel = (env: Readonly<Record<string, string | undefined>>): string | undefined =>
  env.HARBOR_ACP_REQUESTED_MODEL?.trim().replace(/^anthropic\//, "") || undefined

// avante

/** It reports a failed write as a result that is a string. That is its only mark, since it sends no `clientInfo`. */
export const writeFailureIn = (result: unknown): string | undefined => (Predicate.isString(result) ? result : undefined)
