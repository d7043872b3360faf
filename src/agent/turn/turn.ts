/** One prompt from start to end. However it ends, the log is left with no call open. */
import { Cause, Effect, Exit } from "effect"
import type { UserBlock } from "../../domain/model/message.ts"
import { type Prompt, titleOf } from "../../domain/prompt.ts"
import { newId } from "../../domain/random.ts"
import { type SessionEvent, StopReason } from "../../domain/session/events.ts"
import { failOpenCalls } from "../../domain/session/state.ts"
import { clip, messageOf, oneLine } from "../../domain/text.ts"
import { type Changes, NO_CHANGES, readablePath } from "../../domain/undo/changes.ts"
import { Redactor } from "../../services/redactor.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { TurnError } from "../../services/sessions.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { SessionServices } from "../../services/turn/turn-services.ts"
import { interpret } from "../commands/index.ts"
import { readPrompt } from "../context/mentions.ts"
import { attachHooks, promptHooks } from "../hooks/turn-hooks.ts"
import { Budget, makeBudget } from "../model/budget.ts"
import { endLostTurn } from "../session/recovery.ts"
import { SessionSettings } from "../session/session-settings.ts"
import { Skills } from "../session/skills.ts"
import { inTurnSpan } from "../spans.ts"
import { runLoop } from "./loop.ts"
import { stopOf, type TurnRequest } from "./queue.ts"
import { Inbox } from "./steering.ts"
import { makeTurnConfig } from "./turn-config.ts"
import { runUserCommand } from "./user-command.ts"

/** A cancel is answered first, and the turn's changes are looked for after this long. */
const AFTER_CANCEL_MS = 10
const MAX_NOTE_CHARS = 2000

/** All that a turn is given. It builds its `Conversation` and its `TurnConfig` itself. */
export type TurnRequirements = AgentServices | SessionServices | Inbox | SessionSettings | Skills

/** The session's own conversation is its log. */
const sessionConversation = Effect.gen(function* () {
  const inbox = yield* Inbox
  const journal = yield* Journal
  return Conversation.of({
    parentCall: undefined,
    transcript: () => journal.state().transcript,
    record: journal.append,
    steering: inbox.take,
  })
})

/** Gives the messages that an earlier turn left unread. */
const begin = Effect.fnUntraced(function* ({ turnId, prompt, prompter, messageId }: TurnRequest) {
  const journal = yield* Journal
  const { redact } = yield* Redactor
  yield* endLostTurn
  // A title is cut short, and half a key would no longer be recognised.
  const words = prompt.map((block) => (block.type === "text" ? { ...block, text: redact(block.text) } : block))
  const title: ReadonlyArray<SessionEvent> = journal.state().title
    ? []
    : [{ _tag: "Titled", title: titleOf(words), turnId }]
  yield* record(...title, {
    _tag: "Prompted",
    prompt,
    from: prompter.id,
    turnId,
    messageId: messageId ?? (yield* newId),
  })
  yield* journal.report("running")
  return yield* (yield* Inbox).open
})

const answerWith = Effect.fnUntraced(function* (prompt: Prompt, blocks: ReadonlyArray<UserBlock>) {
  const request = yield* promptHooks(prompt, blocks)
  return request ? yield* runLoop(request) : "end_turn"
})

const answer = Effect.fnUntraced(function* ({ prompt, shellLine }: TurnRequest, unread: Prompt) {
  const inbox = yield* Inbox
  const journal = yield* Journal
  yield* attachHooks
  const request = shellLine === undefined ? yield* interpret(prompt) : undefined
  const isTelling = request !== undefined || shellLine !== undefined
  const earlier = isTelling && unread.length > 0 ? yield* readPrompt(yield* journal.withContents(unread)) : []
  if (shellLine !== undefined) yield* runUserCommand(shellLine, earlier)
  let stop = request ? yield* answerWith([...unread, ...prompt], [...earlier, ...request]) : "end_turn"
  // A message that came during the last reply gets an answer of its own.
  while (stop === "end_turn") {
    const late = yield* inbox.takeOrClose
    if (late.length === 0) break
    stop = yield* answerWith(late, yield* readPrompt(late))
  }
  return stop
}, Effect.scoped)

/** The model is not sent a refused turn again, but it must not take the files for what they were before it. */
const refusalNote = ({ files }: Changes = NO_CHANGES): string | undefined => {
  const paths = clip(files.map(({ path }) => readablePath(path)).join("\n"), MAX_NOTE_CHARS)
  return paths ? `A turn ended in a refusal, and is left out here. It had changed these files:\n${paths}` : undefined
}

const end = Effect.fnUntraced(function* (exit: Exit.Exit<StopReason, TurnError>) {
  const journal = yield* Journal
  const checkpoints = yield* Checkpoints
  yield* (yield* Inbox).close
  const stop = stopOf(exit)
  const error = Exit.isFailure(exit) && !stop ? oneLine(messageOf(Cause.squash(exit.cause)), 1000) : undefined
  const note = stop === "refusal" ? refusalNote(journal.state().turn?.changes) : undefined
  yield* record(...failOpenCalls(journal.state()), { _tag: "TurnEnded", stop, error, note }).pipe(
    Effect.andThen(journal.sync),
    Effect.ensuring(journal.report("idle")),
    Effect.ensuring(checkpoints.finish(AFTER_CANCEL_MS)),
  )
})

export const runTurn = Effect.fnUntraced(function* (
  request: TurnRequest,
): Effect.fn.Return<StopReason, TurnError, TurnRequirements> {
  const { turnId, prompter } = request
  const checkpoints = yield* Checkpoints
  const session = yield* CurrentSession
  const work = Effect.fnUntraced(function* (unread: Prompt) {
    const result = yield* Effect.result(
      Effect.provideServiceEffect(answer(request, unread), TurnConfig, makeTurnConfig(turnId, prompter)),
    )
    // What the user edits after the turn's end must not count as its change, so only a cancel does not wait for this.
    yield* Effect.all([(yield* Inbox).close, checkpoints.finish(0), checkpoints.settled])
    return yield* Effect.fromResult(result)
  })
  yield* checkpoints.settled
  return yield* Effect.acquireUseRelease(begin(request), work, (_, exit) => end(exit)).pipe(
    Effect.provideServiceEffect(Conversation, sessionConversation),
    Effect.provideServiceEffect(Budget, makeBudget),
    inTurnSpan(session.id, turnId),
  )
})
