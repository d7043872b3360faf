/** What stays when room has to be made in a conversation. Budgets are in tokens. */
import type { Message } from "../model/message.ts"
import { clip } from "../text.ts"
import { CHARS_PER_TOKEN, estimate, type PastWords } from "./transcript.ts"

/** How many of the last messages fit, starting at a reply so that each result keeps its call. */
const fitting = (messages: ReadonlyArray<Message>, budget: number, most: number): number => {
  let size = 0
  let count = 0
  for (const [back, { role, content }] of messages.toReversed().slice(0, most).entries()) {
    size += estimate(content)
    if (size > budget) break
    if (role === "assistant") count = back + 1
  }
  return count
}

/** How many messages a compaction keeps as they are: less than half, or the results that the model has yet to see. */
export const latestExchanges = (messages: ReadonlyArray<Message>, budget: number): number => {
  const isUnseen = messages.at(-1)?.content[0]?.type === "tool_result"
  return fitting(messages, budget, Math.max(isUnseen ? 2 : 0, Math.ceil(messages.length / 2) - 1))
}

/** A smaller result takes hardly more room than the note that would replace it. */
const MIN_DROPPED_TOKENS = 100
/** These results are the user's own answers, or whole conversations' worth of work, and cannot be had again. */
const IRREPLACEABLE = new Set(["ask", "propose", "task"])

export interface OldResults {
  readonly calls: ReadonlyArray<string>
  readonly tokens: number
}

/** The results before the latest exchanges. Those that the model has yet to see are never among them. */
export const oldResults = (messages: ReadonlyArray<Message>, budget: number): OldResults => {
  const spared = Math.max(1, fitting(messages, budget, messages.length))
  const blocks = messages.slice(0, -spared).flatMap(({ content }) => content)
  const names = new Map(blocks.flatMap((block) => (block.type === "tool_use" ? [[block.id, block.name]] : [])))
  const old = blocks
    .filter((block) => block.type === "tool_result")
    .filter(
      (block) => !IRREPLACEABLE.has(names.get(block.tool_use_id) ?? "") && estimate([block]) >= MIN_DROPPED_TOKENS,
    )
  return { calls: old.map(({ tool_use_id }) => tool_use_id), tokens: estimate(old) }
}

const MIN_PROMPT_CHARS = 300

/**
 * The user's earlier prompts, oldest first. If they do not fit, the longest lose their middles. If that is not enough,
 * the first stays, since it usually sets the task, and after it the newest.
 */
export const earlierPrompts = (words: PastWords, budget: number): ReadonlyArray<string> => {
  const newestFirst: Array<string> = []
  for (let link = words; link; link = link.earlier) newestFirst.push(link.text.trim())
  const all = [...new Set(newestFirst.filter(Boolean))].toReversed()

  let room = budget * CHARS_PER_TOKEN
  let longest = Infinity
  for (const [index, length] of all
    .map((text) => text.length)
    .toSorted((a, b) => a - b)
    .entries()) {
    const share = Math.floor(room / (all.length - index))
    if (length > share) longest = Math.min(longest, share)
    room -= Math.min(length, share)
  }
  const [first, ...rest] = all.map((text) => clip(text, Math.max(longest, MIN_PROMPT_CHARS)))
  if (first === undefined) return []
  let left = budget * CHARS_PER_TOKEN - first.length
  return [first, ...rest.slice(rest.findLastIndex((text) => (left -= text.length) < 0) + 1)]
}
