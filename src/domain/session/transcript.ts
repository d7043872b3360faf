/**
 * The log as the model reads it. Any sequence of events, however cut or damaged, projects to messages that
 * the API accepts, and a later projection extends an earlier one unless an event says otherwise.
 */
import { HashMap } from "effect"
import {
  type Block,
  contextUsed,
  isBlank,
  isThinking,
  type Message,
  reminder,
  textBlock,
  type ToolResult,
  type UserBlock,
  withoutReasoning,
} from "../model/message.ts"
import { referencedChars } from "./content.ts"
import type { EventOf, Repair, SessionEvent } from "./events.ts"
import { freeing, imageChars, imageTokens, mapImages, withoutPdf } from "./images.ts"

/** Newest first, and shared between transcripts, so keeping an old one costs nothing. */
type History = Link | undefined

interface Link {
  readonly last: Message
  /** Of a reply, where its event names one. */
  readonly provider?: string | undefined
  readonly earlier: History
}

interface Awaited {
  readonly id: string
  readonly started?: boolean
  readonly result?: ToolResult
}

export interface Transcript {
  readonly prefix: EventOf<"Prefixed"> | undefined
  /** The tool definitions that the API refused, as JSON, so that a mended one is offered again. */
  readonly withheld: ReadonlyArray<string>
  readonly history: History
  /** The text of a reply that is still streaming. */
  readonly draft: string
  /** The calls of the last reply. */
  readonly awaited: ReadonlyArray<Awaited>
  /** What the model was last told on each topic. */
  readonly facts: ReadonlyMap<string, string>
  /** The version of each file that this conversation's model last saw. */
  readonly versions: HashMap.HashMap<string, string>
  /** The user's words in this turn. */
  readonly request: ReadonlyArray<UserBlock>
  /** The last measured size, plus an estimate for what has been added since. */
  readonly tokens: number
  /** Its size when a compaction last failed in this turn, or zero. */
  readonly tokensAtFailure: number
}

export const emptyTranscript: Transcript = {
  prefix: undefined,
  withheld: [],
  history: undefined,
  draft: "",
  awaited: [],
  facts: new Map(),
  versions: HashMap.empty(),
  request: [],
  tokens: 0,
  tokensAtFailure: 0,
}

const tokensOf = (block: Block): number =>
  imageTokens(block) ??
  Math.ceil(((block.type === "text" ? block.text : JSON.stringify(block)).length + referencedChars(block)) / 4)

export const estimate = (blocks: ReadonlyArray<Block>): number =>
  blocks.reduce((sum, block) => sum + tokensOf(block), 0)

/** Adds blocks, keeping the roles alternating and the user first. */
const push = (history: History, role: Message["role"], blocks: ReadonlyArray<Block>, provider?: string): History => {
  const content = blocks.filter((block) => !isBlank(block))
  if (content.every(isThinking)) return history
  if (history?.last.role === role) {
    const joined = provider ?? history.provider
    const before = joined === history.provider ? history.last.content : withoutReasoning(history.last.content)
    return { last: { role, content: [...before, ...content] }, provider: joined, earlier: history.earlier }
  }
  const earlier = history ?? (role === "user" ? undefined : push(undefined, "user", [textBlock("[missing]")]))
  return { last: { role, content }, provider, earlier }
}

const result = (id: string, failed: boolean, blocks: ReadonlyArray<UserBlock>): ToolResult => {
  const content = blocks.filter((block) => !isBlank(block))
  return {
    type: "tool_result",
    tool_use_id: id,
    content: content.length > 0 ? content : [textBlock("(no output)")],
    ...(failed && { is_error: true }),
  }
}

export const INTERRUPTED = "Interrupted before it finished. Its outcome is unknown: check before you repeat it."

/** Answers every open call, and keeps what was streamed of an unfinished reply. */
const settle = (self: Transcript): Transcript => {
  if (self.awaited.length === 0 && self.draft === "") return self
  const results = self.awaited.map(
    (call) => call.result ?? result(call.id, true, [textBlock(call.started ? INTERRUPTED : "Not run.")]),
  )
  const history = push(push(self.history, "user", results), "assistant", [textBlock(self.draft)])
  return { ...self, history, awaited: [], draft: "" }
}

const tell = (self: Transcript, blocks: ReadonlyArray<UserBlock>): Transcript => {
  const settled = settle(self)
  return { ...settled, history: push(settled.history, "user", blocks), tokens: self.tokens + estimate(blocks) }
}

const linksOf = (self: Transcript): ReadonlyArray<Link> => {
  const links: Array<Link> = []
  for (let link = settle(self).history; link; link = link.earlier) links.push(link)
  return links.toReversed()
}

/** `isOwn` says of a reply's provider whether it is the one that will read these, and so is sent its reasoning. */
export const messagesOf = (
  self: Transcript,
  isOwn: (provider: string | undefined) => boolean = () => true,
): ReadonlyArray<Message> =>
  linksOf(self).map(({ last, provider }) =>
    last.role === "user" || isOwn(provider) ? last : { role: last.role, content: withoutReasoning(last.content) },
  )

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

/** A thinking block's signature covers all that came before it, so every rewrite drops them all. */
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

const repair = (self: Transcript, change: Repair): Transcript => {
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

const updateCall = (self: Transcript, id: string, change: Partial<Awaited>): Transcript => ({
  ...self,
  awaited: self.awaited.map((call) => (call.id === id ? { ...call, ...change } : call)),
})

/** Among the facts, what the model knows of a job: `running` or `ended`. */
export const jobTopic = (id: string): string => `job ${id}`

export const extendTranscript = (self: Transcript, event: SessionEvent): Transcript => {
  // A subagent's events are in its parent's log for people to see. The parent's model has seen none of them.
  if (event.parentCall !== undefined) return self
  switch (event._tag) {
    case "Prompted":
      return { ...settle(self), request: [], tokensAtFailure: 0 }
    case "Prefixed":
      return { ...rewrite(self, { drop: "thinking" }), prefix: event }
    case "Recovered":
      return rewrite(self, { drop: "thinking" })
    case "Repaired":
      return repair(self, event)
    case "Informed":
      return { ...tell(self, [reminder(event.text)]), facts: new Map(self.facts).set(event.topic, event.text) }
    case "JobKnown":
      return { ...self, facts: new Map(self.facts).set(jobTopic(event.id), event.hasEnded ? "ended" : "running") }
    case "Told":
      return { ...tell(self, event.blocks), request: event.request ? [...self.request, ...event.blocks] : self.request }
    case "Saw":
      return event.digest === undefined
        ? self
        : { ...self, versions: HashMap.set(self.versions, event.path, event.digest) }
    case "CompactionEnded":
      return event.outcome === "failed" ? { ...self, tokensAtFailure: self.tokens } : self
    case "Compacted": {
      // The versions stay, since all that the summary says of a file is about the one that was seen.
      const { prefix, withheld, request, versions } = self
      return tell({ ...emptyTranscript, prefix, withheld, request, versions }, [
        reminder(
          `The conversation so far was replaced by this summary.\n\n${event.summary}` +
            (self.request.length > 0 ? "\n\nThe request you are working on follows. Go on from where you were." : ""),
        ),
        ...self.request,
      ])
    }
    case "Text":
      return { ...self, draft: self.draft + event.text }
    case "Abandoned":
      return { ...self, draft: "" }
    case "Replied": {
      const settled = settle({ ...self, draft: "" })
      const awaited = event.blocks.flatMap((block) => (block.type === "tool_use" ? [{ id: block.id }] : []))
      const history = push(settled.history, "assistant", event.blocks, event.provider)
      return { ...settled, history, awaited, tokens: self.tokens + estimate(event.blocks) }
    }
    case "Metered":
      // Some compatible servers count no tokens, and then the estimate stands.
      return event.window === undefined || contextUsed(event.usage) === 0
        ? self
        : { ...self, tokens: contextUsed(event.usage) + event.usage.output }
    case "CallStarted":
      return updateCall(self, event.id, { started: true })
    case "CallEnded": {
      if (!self.awaited.some((call) => call.id === event.id)) return self
      const blocks = [textBlock(event.text), ...(event.images ?? []), ...(event.documents ?? [])]
      const answered = updateCall(self, event.id, { result: result(event.id, event.failed, blocks) })
      return { ...answered, tokens: self.tokens + estimate(blocks) }
    }
    default:
      return self
  }
}
