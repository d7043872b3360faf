/** The only ways in which what a model was sent changes: a repair, new tools, dropped results and a compaction. */
import { type Block, isThinking, reminder, textBlock, type UserBlock } from "../model/message.ts"
import type { EventOf, Repair } from "../session/events.ts"
import { freeing, imageChars, mapImages, withoutPdf } from "./images.ts"
import {
  emptyTranscript,
  estimate,
  estimateJson,
  type History,
  type HistoryLink,
  linksOf,
  messagesOf,
  push,
  settle,
  tell,
  type Transcript,
} from "./transcript.ts"

const REMOVED = textBlock("[Removed: the model's API refused this content.]")

const withoutImage = (block: UserBlock): UserBlock => (block.type === "image" ? REMOVED : withoutPdf(block))

/** A call and its result are emptied rather than removed, since each needs the other. */
const strip = (block: Block, drop: "images" | "content"): Block => {
  if (block.type === "tool_result") {
    return { ...block, content: drop === "content" ? [REMOVED] : block.content.map(withoutImage) }
  }
  if (drop === "images") return block.type === "image" || block.type === "text" ? withoutImage(block) : block
  return block.type === "tool_use"
    ? { ...block, name: block.name.replace(/[^\w-]/g, "_").slice(0, 64), input: {} }
    : REMOVED
}

/** A thinking block's signature covers all that came before it, so every repair drops them all. */
const rewrite = (self: Transcript, { drop, message, block }: Repair): Transcript => ({
  ...settle(self),
  history: linksOf(self).reduce<History>((history, { last: { role, content }, provider }, index) => {
    const isAffected = (drop === "images" || drop === "content") && (message ?? index) === index
    const kept = content.flatMap((part, at) =>
      isThinking(part) ? [] : [isAffected && (block ?? at) === at ? strip(part, drop) : part],
    )
    return push(history, role, kept, provider)
  }, undefined),
})

const LEFT_OUT = textBlock("[An image was left out here, to keep the request small. Read it again if you need it.]")

const keepNewestImages = (self: Transcript, keep: number): Transcript => {
  const links = linksOf(self)
  const messages = links.map(({ last }) => last)
  const excess = imageChars(messages.flatMap(({ content }) => content)) - keep
  const history = mapImages(messages, freeing(excess, LEFT_OUT)).reduce<History>(
    (earlier, last, index) => ({ last, provider: links[index]?.provider, earlier }),
    undefined,
  )
  const request = self.request.map(freeing(imageChars(self.request) - keep, LEFT_OUT))
  return rewrite({ ...settle(self), history, request }, { drop: "thinking" })
}

export const repaired = (self: Transcript, change: Repair): Transcript => {
  const { drop, message, block, tool, keep } = change
  if (keep !== undefined) return keepNewestImages(self, keep)
  const rewritten = rewrite(self, change)
  if (drop === "tool" && self.prefix) {
    const { tools } = self.prefix
    return {
      ...rewritten,
      prefix: { ...self.prefix, tools: tools.filter(({ name }) => name !== tool) },
      withheld: [...self.withheld, ...tools.filter(({ name }) => name === tool).map((one) => JSON.stringify(one))],
    }
  }
  // A compaction repeats the request, and must not bring its images back.
  if (drop === "images" && message === undefined) return { ...rewritten, request: self.request.map(withoutImage) }
  if (drop !== "content" || message === undefined || block !== undefined) return rewritten
  // Facts that only shared a message with the culprit are forgotten, so that they are told again.
  const removed = new Set(messagesOf(self)[message]?.content.map((part) => part.type === "text" && part.text))
  return { ...rewritten, facts: new Map([...self.facts].filter(([, text]) => !removed.has(reminder(text).text))) }
}

/** Unsigned thinking is bound to nothing before it, and some providers refuse a call that comes without its own. */
const isSigned = (block: Block): boolean => isThinking(block) && !(block.type === "thinking" && block.signature === "")

const relink = (start: History, links: ReadonlyArray<HistoryLink>, change = (block: Block): Block => block): History =>
  links.reduce<History>(
    (history, { last: { role, content }, provider }) =>
      push(history, role, content.filter((block) => !isSigned(block)).map(change), provider),
    start,
  )

export const withPrefix = (self: Transcript, prefix: EventOf<"Prefixed">): Transcript => ({
  ...settle(self),
  prefix,
  history: relink(undefined, linksOf(self)),
  tokens: Math.max(0, self.tokens + estimateJson(prefix) - estimateJson(self.prefix)),
})

const DROPPED = [textBlock("[This old result was dropped to make room. Look again if you need it.]")]

const blocksIn = (links: ReadonlyArray<HistoryLink>): ReadonlyArray<Block> => links.flatMap(({ last }) => last.content)

export const withoutResults = (self: Transcript, { calls }: EventOf<"ResultsDropped">): Transcript => {
  const ids = new Set(calls)
  const links = linksOf(self)
  const history = relink(undefined, links, (block) =>
    block.type === "tool_result" && ids.has(block.tool_use_id) ? { ...block, content: DROPPED } : block,
  )
  const lighter = { ...settle(self), history }
  const freed = estimate(blocksIn(links)) - estimate(blocksIn(linksOf(lighter)))
  return { ...lighter, tokens: Math.max(self.tokens - freed, estimateJson(self.prefix)) }
}

/** The summary, the notes, the request in hand, and then the latest exchanges as they were. */
export const compacted = (self: Transcript, { summary, notes = [], kept = 0 }: EventOf<"Compacted">): Transcript => {
  const latest = kept > 0 ? linksOf(self).slice(-kept) : []
  // In a damaged log the count may fall on results, which cannot stand without their calls.
  const tail = latest[0]?.last.role === "user" ? latest.slice(1) : latest
  const blocks = blocksIn(tail).filter((block) => !isSigned(block))
  const inTail = new Set(blocks)
  const stillTold = new Set(blocks.map((block) => block.type === "text" && block.text))
  const repeated = self.request.filter((block) => !inTail.has(block))
  const opening = [
    reminder(
      `The conversation so far was replaced by this summary.\n\n${summary}` +
        (repeated.length > 0 ? "\n\nThe request you are working on follows. Go on from where you were." : ""),
    ),
    ...notes.map(reminder),
    ...repeated,
  ]
  // The versions stay, since all that the summary says of a file is about the one that was seen.
  const { prefix, withheld, found, request, typed, untold, pastWords, versions } = self
  const start = tell(
    { ...emptyTranscript, prefix, withheld, found, request, typed, untold, pastWords, versions },
    opening,
  )
  return {
    ...start,
    history: relink(start.history, tail),
    facts: new Map([...self.facts].filter(([, text]) => stillTold.has(reminder(text).text))),
    tokens: start.tokens + estimate(blocks) + estimateJson(prefix),
    floor: undefined,
  }
}
