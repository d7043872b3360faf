/** Has the model summarise a conversation of any size. A summary that it did not finish is a failure. */
import { Effect } from "effect"
import { type Block, type Message, textBlock } from "../../domain/model/message.ts"
import { notice } from "../../domain/session/events.ts"
import { clip } from "../../domain/text.ts"
import { freeing, mapImages } from "../../domain/transcript/images.ts"
import { messagesOf } from "../../domain/transcript/transcript.ts"
import { ModelError } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import { callModel, type CallServices } from "./model-call.ts"

/** A piece is cut to this many characters for each token of the window, which leaves room to spare. */
const PIECE_CHARS_PER_TOKEN = 2
const MIN_PIECE_CHARS = 2000
const MAX_BLOCK_CHARS = 4000
const EXCERPT_CHARS = 8000

const SYSTEM = `You summarise a coding session so that the agent can go on from your summary alone.
Keep what the user asked for and ruled out, in their words where those matter; decisions and their reasons; files read and changed; commands run and their outcomes; errors still open; and what remains to do.
Write only the summary.`

const render = (block: Block): string => {
  switch (block.type) {
    case "text":
      return block.text
    case "tool_use":
      return `[call ${block.name}] ${clip(JSON.stringify(block.input), MAX_BLOCK_CHARS)}`
    case "tool_result":
      return `[${block.is_error ? "failure" : "result"}] ${clip(block.content.map(render).join("\n"), MAX_BLOCK_CHARS)}`
    default:
      return ""
  }
}

/** The history as text, in units that keep each call with its result. */
const exchanges = (messages: ReadonlyArray<Message>): ReadonlyArray<string> => {
  const units: Array<string> = []
  for (const { role, content } of messages) {
    const text = `## ${role}\n${content.map(render).filter(Boolean).join("\n")}`
    units.push(content[0]?.type === "tool_result" ? `${units.pop()}\n${text}` : text)
  }
  return units
}

const firstPiece = (units: ReadonlyArray<string>, budget: number): ReadonlyArray<string> => {
  let size = 0
  for (const [index, unit] of units.entries()) {
    size += unit.length
    if (size > budget) return units.slice(0, Math.max(index, 1)).map((taken) => clip(taken, budget))
  }
  return units
}

export interface SummaryOptions {
  /** What the summary should keep. */
  readonly focus?: string
  /** The history no longer fits, so the session cannot go on without a compaction. */
  readonly overflowed?: boolean
}

const BRIEFLY = "Keep it under 500 words."

/** Undefined if the API would not take the text. */
const askForSummary = Effect.fnUntraced(function* (text: string) {
  const messages: ReadonlyArray<Message> = [{ role: "user", content: [textBlock(text.trim())] }]
  const answer = yield* callModel(() => Effect.succeed({ system: SYSTEM, tools: [], messages }), { shown: false }).pipe(
    Effect.catchIf(
      (error) => error._tag === "ModelError" && error.reason === "invalid" && error.refused?.message === 0,
      () => Effect.undefined,
    ),
  )
  if (answer) yield* record(answer.metered)
  return answer?.reply
})

const summarise = Effect.fnUntraced(function* (
  earlier: string,
  piece: ReadonlyArray<string>,
  { focus = "", overflowed }: SummaryOptions,
) {
  const text = [
    earlier && `<summary-so-far>\n${earlier}\n</summary-so-far>`,
    `<conversation>\n${piece.join("\n\n")}\n</conversation>`,
    `Summarise all of the above. ${focus}`,
  ].join("\n\n")
  const first = yield* askForSummary(text)
  const reply = first?.stop === "max_tokens" ? yield* askForSummary(`${text}\n\n${BRIEFLY}`) : first
  if (!reply || reply.stop === "refusal") {
    if (!overflowed) return yield* new ModelError({ reason: "fatal", message: "The model refused to summarise it." })
    // The same text would be refused every time, and the session could never make room again.
    yield* record(notice("warning", "The model would not summarise a part, so only an excerpt of it is kept."))
    return `${earlier}\n\n${clip(piece.join("\n\n"), EXCERPT_CHARS)}`.trim()
  }
  const stop = reply.otherStop ?? reply.stop
  if (stop !== "end_turn") {
    const message = `The summary was cut off (${stop}), so the history is kept as it was.`
    return yield* new ModelError({ reason: stop === "context_full" ? "overflow" : "fatal", message })
  }
  const summary = reply.blocks.map(render).join("").trim()
  return summary || (yield* new ModelError({ reason: "fatal", message: "The model gave an empty summary." }))
})

/** A history too large for one request is summarised in pieces, each made smaller if it overflows too. */
export const summariseHistory = Effect.fnUntraced(function* (
  options: SummaryOptions,
  window: number,
): Effect.fn.Return<string, ModelError | StoreError, CallServices> {
  const conversation = yield* Conversation
  const journal = yield* Journal
  let budget = window * PIECE_CHARS_PER_TOKEN
  let summary = ""
  const messages = mapImages(messagesOf(conversation.transcript()), freeing(Infinity, textBlock("[image]")))
  let rest = exchanges(yield* journal.withContents(messages))
  while (rest.length > 0) {
    const piece = firstPiece(rest, budget)
    const size = piece.reduce((sum, unit) => sum + unit.length, 0)
    const next = yield* summarise(summary, piece, options).pipe(
      Effect.catchTag("ModelError", (error) =>
        error.reason === "overflow" && size > MIN_PIECE_CHARS ? Effect.succeed(undefined) : Effect.fail(error),
      ),
    )
    if (next === undefined) {
      budget = Math.floor(size / 2)
      continue
    }
    summary = next
    rest = rest.slice(piece.length)
  }
  return summary
})
