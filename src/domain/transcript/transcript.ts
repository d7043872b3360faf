/** A conversation as its model reads it. Whatever is added to it, it stays a list of messages that the APIs accept. */
import { HashMap } from "effect"
import {
  type Block,
  isBlank,
  isThinking,
  type Message,
  textBlock,
  type ToolResult,
  type UserBlock,
  withoutReasoning,
} from "../model/message.ts"
import { referencedChars } from "../session/content.ts"
import type { EventOf } from "../session/events.ts"
import { imageTokens } from "./images.ts"

/** Newest first, and shared between transcripts, so keeping an old one costs nothing. */
export type History = HistoryLink | undefined

export interface HistoryLink {
  readonly last: Message
  /** Of a reply, where its event names one. */
  readonly provider?: string | undefined
  readonly earlier: History
}

export interface Awaited {
  readonly id: string
  readonly started?: boolean
  readonly result?: ToolResult
}

/** What the user typed in each turn, newest first. */
export type PastWords = { readonly text: string; readonly earlier: PastWords } | undefined

export interface Transcript {
  readonly prefix: EventOf<"Prefixed"> | undefined
  /** The tool definitions that the API refused, as JSON, so that a mended one is offered again. */
  readonly withheld: ReadonlyArray<string>
  /** The tools that the model has asked for by a search, the latest last. */
  readonly found: ReadonlyArray<string>
  readonly history: History
  /** The text of a reply that is still streaming. */
  readonly draft: string
  /** The calls of the last reply. */
  readonly awaited: ReadonlyArray<Awaited>
  /** What the model was last told on each topic. */
  readonly facts: ReadonlyMap<string, string>
  /** The version of each file that this conversation's model last saw. */
  readonly versions: HashMap.HashMap<string, string>
  /** The user's words in this turn, with what they attached. */
  readonly request: ReadonlyArray<UserBlock>
  /** Those words as they were typed. */
  readonly typed: string
  /** What the user has typed since. It may be a slash command, and never reach the model. */
  readonly untold: string
  readonly pastWords: PastWords
  /** The last measured size, plus an estimate for what has been added since. */
  readonly tokens: number
  /** That last measured size. Zero before the first, and again after a compaction. */
  readonly measured: number
  /** Its size when a compaction last failed in this turn, or zero. */
  readonly tokensAtFailure: number
  /** What the last compaction left, less the request. Undefined from a compaction until the next measurement. */
  readonly floor: number | undefined
}

export const emptyTranscript: Transcript = {
  prefix: undefined,
  withheld: [],
  found: [],
  history: undefined,
  draft: "",
  awaited: [],
  facts: new Map(),
  versions: HashMap.empty(),
  request: [],
  typed: "",
  untold: "",
  pastWords: undefined,
  tokens: 0,
  measured: 0,
  tokensAtFailure: 0,
  floor: 0,
}

export const CHARS_PER_TOKEN = 4

const tokensOf = (block: Block): number =>
  (block.type === "tool_result" ? estimate(block.content) : imageTokens(block)) ??
  Math.ceil(
    ((block.type === "text" ? block.text : JSON.stringify(block)).length + referencedChars(block)) / CHARS_PER_TOKEN,
  )

export const estimate = (blocks: ReadonlyArray<Block>): number =>
  blocks.reduce((sum, block) => sum + tokensOf(block), 0)

/** For what is sent as JSON, such as a tool's definition. */
export const estimateJson = (value: object | undefined): number =>
  value ? Math.ceil(JSON.stringify(value).length / CHARS_PER_TOKEN) : 0

/** Adds blocks, keeping the roles alternating and the user first. */
export const push = (
  history: History,
  role: Message["role"],
  blocks: ReadonlyArray<Block>,
  provider?: string,
): History => {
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

export const toolResult = (id: string, failed: boolean, blocks: ReadonlyArray<UserBlock>): ToolResult => {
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
export const settle = (self: Transcript): Transcript => {
  if (self.awaited.length === 0 && self.draft === "") return self
  const results = self.awaited.map(
    (call) => call.result ?? toolResult(call.id, true, [textBlock(call.started ? INTERRUPTED : "Not run.")]),
  )
  const history = push(push(self.history, "user", results), "assistant", [textBlock(self.draft)])
  return { ...self, history, awaited: [], draft: "" }
}

export const tell = (self: Transcript, blocks: ReadonlyArray<UserBlock>): Transcript => {
  const settled = settle(self)
  return { ...settled, history: push(settled.history, "user", blocks), tokens: self.tokens + estimate(blocks) }
}

export const linksOf = (self: Transcript): ReadonlyArray<HistoryLink> => {
  const links: Array<HistoryLink> = []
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

/** Among the facts, what the model knows of a job: `running` or `ended`. */
export const jobTopic = (id: string): string => `job ${id}`
