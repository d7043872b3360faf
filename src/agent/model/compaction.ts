/**
 * Makes room in the window: first by dropping old results, and if that is not enough, by a summary. Nothing is tried
 * that cannot help. What the user sees stays whole.
 */
import { Cause, Effect, Exit } from "effect"
import { clamp } from "effect/Number"
import { COMPACT_AT_SHARE, MAX_KEPT_TOKENS, MAX_KEPT_WORDS_TOKENS } from "../../domain/limits.ts"
import { shorten } from "../../domain/path.ts"
import { notice } from "../../domain/session/events.ts"
import { count, listed } from "../../domain/text.ts"
import { fixedTokens, whatFills } from "../../domain/transcript/context-parts.ts"
import { earlierPrompts, latestExchanges, oldResults } from "../../domain/transcript/keeping.ts"
import {
  CHARS_PER_TOKEN,
  estimate,
  estimateJson,
  messagesOf,
  type Transcript,
} from "../../domain/transcript/transcript.ts"
import { ModelError } from "../../services/model-client.ts"
import type { StoreError } from "../../services/session-store.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { changedFiles } from "../context/work-so-far.ts"
import { preCompactHooks, sessionStartHooks } from "../hooks/turn-hooks.ts"
import { contextWindow, reportSize } from "./context-size.ts"
import { summariseHistory, type SummaryOptions } from "./summary.ts"

/** The least share of the window that is worth the loss of the prompt cache. */
const WORTHWHILE = 0.1
/** The shares of the window for the latest exchanges, and for the user's earlier words. */
const KEPT_SHARE = 0.2
const WORDS_SHARE = 0.05
/** After an overflow the true window may be far less than is thought, so each also keeps to this share of the history. */
const OVERFLOW_SHARE = 0.2
const MIN_BUDGET_TOKENS = 200
const MAX_FILE_LIST_CHARS = 2000

export interface CompactOptions extends SummaryOptions {
  /** The window that an overflow has shown the model to have. */
  readonly window?: number | undefined
}

type Compaction<E = never> = Effect.Effect<void, E | StoreError, AgentServices | TurnServices>

/** Tells the model again what a compaction took with it. */
export type Retell = Compaction

const historyTokens = (transcript: Transcript): number =>
  estimate(messagesOf(transcript).flatMap(({ content }) => content))

/**
 * What is left, in estimated tokens, beside all that has to stay. Some text, such as Chinese, takes up to a token for
 * each character, so the window counts for as much less as the last measurement was over its estimate.
 */
const spareRoom = (transcript: Transcript, window: number): number => {
  const { tokens, measured, prefix, request } = transcript
  const estimated = estimateJson(prefix) + historyTokens(transcript) - Math.max(0, tokens - measured)
  const density = clamp(measured / Math.max(estimated, 1), { minimum: 1, maximum: CHARS_PER_TOKEN })
  return Math.max(0, (COMPACT_AT_SHARE * window) / density - fixedTokens(transcript) - estimate(request))
}

const windowFor = ({ window = Infinity }: CompactOptions): Effect.Effect<number, never, AgentServices | TurnServices> =>
  Effect.map(contextWindow, (known) => Math.min(window, known))

const keptBudget = (window: number): number => Math.min(KEPT_SHARE * window, MAX_KEPT_TOKENS)

/** What a summary could get wrong or leave out, and the log knows exactly. */
const notesFor = Effect.fnUntraced(function* (wordsBudget: number) {
  const { parentCall, transcript } = yield* Conversation
  const { cwd } = yield* CurrentSession
  const journal = yield* Journal
  const prompts = earlierPrompts(transcript().pastWords, wordsBudget).map((text) => `<prompt>\n${text}\n</prompt>`)
  const plan = parentCall ? [] : journal.state().plan.map(({ status, content }) => `- [${status}] ${content}`)
  const files = changedFiles(journal, parentCall).map((path) => shorten(path, cwd))
  return [
    prompts.length > 0 ? `The user's earlier prompts, oldest first:\n${prompts.join("\n")}` : "",
    plan.length > 0 ? `Your plan:\n${plan.join("\n")}` : "",
    files.length > 0 ? `The files that you have changed: ${listed(files, MAX_FILE_LIST_CHARS)}.` : "",
  ].filter(Boolean)
})

const summarised = Effect.fnUntraced(function* (options: CompactOptions) {
  const transcript = (yield* Conversation).transcript()
  const objection = yield* preCompactHooks(options.focus)
  // After an overflow the session could not go on without it.
  if (objection && !options.overflowed)
    return yield* new ModelError({ reason: "fatal", message: `A hook blocked the compaction: ${objection}` })
  const window = yield* windowFor(options)
  const share = options.overflowed ? Math.max(OVERFLOW_SHARE * historyTokens(transcript), MIN_BUDGET_TOKENS) : Infinity
  const most = Math.min(share, spareRoom(transcript, window) / 2)
  return {
    summary: yield* summariseHistory(options, window),
    notes: yield* notesFor(Math.min(WORDS_SHARE * window, MAX_KEPT_WORDS_TOKENS, most)),
    kept: latestExchanges(messagesOf(transcript), Math.min(keptBudget(window), most)),
  }
})

const outcomeOf = (cause: Cause.Cause<unknown>): "cancelled" | "failed" =>
  Cause.hasInterruptsOnly(cause) ? "cancelled" : "failed"

export const compact = (options: CompactOptions, retell: Retell): Compaction<ModelError> =>
  Effect.acquireUseRelease(
    record(
      { _tag: "CompactionStarted" },
      { _tag: "Noticed", severity: "info", text: "Compacting the conversation.", about: "compaction" },
    ),
    () => summarised(options),
    (_, exit) =>
      Exit.isSuccess(exit)
        ? record({ _tag: "Compacted", ...exit.value }, { _tag: "CompactionEnded", outcome: "done" })
        : Effect.ignore(record({ _tag: "CompactionEnded", outcome: outcomeOf(exit.cause) })),
  ).pipe(Effect.andThen(sessionStartHooks("compact")), Effect.andThen(retell), Effect.andThen(reportSize))

/** All at once, since each change of the history costs the cache. False if that would free less than is `needed`. */
const dropOldResults = Effect.fnUntraced(function* (window: number, needed: number) {
  const { calls, tokens } = oldResults(messagesOf((yield* Conversation).transcript()), keptBudget(window))
  if (tokens < Math.max(needed, WORTHWHILE * window)) return false
  const said = `To make room, the model is no longer sent ${count(calls.length, "old result")}.`
  yield* record({ _tag: "ResultsDropped", calls }, notice("info", said))
  yield* reportSize
  return true
})

/** How far a conversation is above the size at which it has room to work again. */
const excess = ({ tokens }: Transcript, window: number): number => tokens - (COMPACT_AT_SHARE - WORTHWHILE) * window

const CANNOT_HELP = "The context window is nearly full, and a compaction would not make room."

/** Gives what to run before each step of a turn. The history still fits, so a summary that fails does not stop the turn. */
export const makeCompactIfFull = (retell: Retell): Compaction => {
  let hasWarned = false
  return Effect.gen(function* () {
    const window = yield* contextWindow
    const transcript = (yield* Conversation).transcript()
    const { tokens, tokensAtFailure, floor = tokens, history, request } = transcript
    if (tokens <= COMPACT_AT_SHARE * window) return
    if (yield* dropOldResults(window, excess(transcript, window))) return
    // Trying again at every step would double the cost of the turn.
    if (tokens - tokensAtFailure < WORTHWHILE * window) return
    // The request in hand, the tools and the instructions stay whatever their size, and a first message is no more.
    const freeable = history?.earlier ? tokens - estimate(request) - Math.max(fixedTokens(transcript), floor) : 0
    if (freeable >= WORTHWHILE * window) {
      return yield* Effect.catchTag(compact({}, retell), "ModelError", ({ message }) =>
        record(notice("warning", `The conversation was not compacted. ${message}`)),
      )
    }
    if (!hasWarned) yield* record(notice("warning", `${CANNOT_HELP} ${whatFills(transcript)}`))
    hasWarned = true
  })
}

/** Gives what to run at each overflow of one request. `first` runs before any change of the history. */
export const makeOverflowRemedy = (
  retell: Retell,
  first: Compaction,
): ((error: ModelError) => Compaction<ModelError>) => {
  let hasCompacted = false
  return Effect.fnUntraced(function* ({ reason, message, window: stated }) {
    const options = { overflowed: true, window: stated }
    const window = yield* windowFor(options)
    const transcript = (yield* Conversation).transcript()
    if (hasCompacted || fixedTokens(transcript) >= window)
      return yield* new ModelError({ reason, window: stated, message: `${message} ${whatFills(transcript)}` })
    yield* first
    if (yield* dropOldResults(window, excess(transcript, window))) return
    hasCompacted = true
    yield* compact(options, retell)
  })
}
