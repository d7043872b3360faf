/** The hooks of a session's and a turn's life. */
import { Effect, type Scope } from "effect"
import type { HookEvent } from "../../domain/hooks/definitions.ts"
import { IDLE_NOTIFICATION_MS, MAX_STOP_BLOCKS } from "../../domain/limits.ts"
import { reminder, textIn, type UserBlock } from "../../domain/model/message.ts"
import { type Prompt, typedIn } from "../../domain/prompt.ts"
import { notice } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import { messagesOf } from "../../domain/transcript/transcript.ts"
import { Redactor } from "../../services/redactor.ts"
import { Checkpoints } from "../../services/session/checkpoints.ts"
import { FrontEnds, type QuestionSummary } from "../../services/session/front-ends.ts"
import { HookScope } from "../../services/session/hook-scope.ts"
import { Journal } from "../../services/session/journal.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import { Conversation, record, remind } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { quotable } from "../context/fact.ts"
import { fire, hooksFor } from "./fire.ts"
import type { HookEffect, Trigger } from "./trigger.ts"

const fromHook = (event: HookEvent, text: string): string => `The user's ${event} hook says:\n${quotable(text)}`

/** For an event whose matcher is held against one of its fields. */
const fireFor = (event: HookEvent, name: string, trigger: Trigger): ReturnType<typeof fire> =>
  Effect.flatMap(hooksFor(event, [name]), (hooks) => fire(hooks, trigger))

/** What these hooks change is the turn's change, and `/undo` takes it back. */
const fireInTurn = Effect.fnUntraced(function* (event: HookEvent, trigger: Trigger, names?: ReadonlyArray<string>) {
  const hooks = yield* hooksFor(event, names)
  if (hooks.length > 0) yield* (yield* Checkpoints).beforeChange
  return yield* fire(hooks, trigger)
})

export const sessionStartHooks = Effect.fnUntraced(function* (source: "startup" | "resume" | "compact" | "clear") {
  if ((yield* Conversation).parentCall !== undefined) return
  const { model } = (yield* Journal).state().options
  const { context } = yield* fireFor("SessionStart", source, { fields: { source, model }, manner: "shown" })
  if (context) yield* remind(fromHook("SessionStart", context))
})

const notify = (type: string, message: string): HookEffect<unknown> =>
  fireFor("Notification", type, { fields: { notification_type: type, title: "Tandem", message }, manner: "aside" })

const notifyOfQuestion = Effect.fnUntraced(function* ({ kind, title }: QuestionSummary) {
  const { redact } = yield* Redactor
  const line = oneLine(redact(title), 200)
  yield* kind === "form"
    ? notify("elicitation_dialog", `Tandem asks: ${line}`)
    : notify("permission_prompt", `Tandem needs your permission: ${line}`)
})

const notifyIfIdle = Effect.gen(function* () {
  const { events } = yield* Journal
  const { turnId } = yield* TurnConfig
  yield* Effect.sleep(IDLE_NOTIFICATION_MS)
  if (events.findLast(({ _tag }) => _tag === "Prompted")?.turnId === turnId)
    yield* notify("idle_prompt", "Tandem is waiting for your input")
})

/** Runs as a turn starts, since only then can trust be asked for. The scope is the turn's. */
export const attachHooks: Effect.Effect<
  void,
  Effect.Error<HookEffect<void>>,
  AgentServices | Scope.Scope | TurnServices
> = Effect.gen(function* () {
  const scope = yield* HookScope
  const isStart = yield* scope.isStart
  if ((yield* TurnConfig).settings.hooks.length === 0) return isStart ? undefined : yield* scope.atEnd(Effect.void)

  yield* scope.atEnd(fireFor("SessionEnd", "other", { fields: { reason: "other" }, manner: "aside" }))
  if ((yield* hooksFor("Notification")).length > 0) {
    const services = yield* Effect.context<AgentServices | TurnServices>()
    yield* (yield* FrontEnds).onQuestion((question) =>
      Effect.provideContext(scope.fork(notifyOfQuestion(question)), services),
    )
    yield* Effect.addFinalizer(() => scope.fork(Effect.interruptible(notifyIfIdle)))
  }
  if (isStart) yield* sessionStartHooks((yield* Conversation).transcript().history ? "resume" : "startup")
})

/** What the model is to read for the user's words, with what the hooks add. Undefined if they keep it from the model. */
export const promptHooks = Effect.fnUntraced(function* (prompt: Prompt, blocks: ReadonlyArray<UserBlock>) {
  const { block, halt, context } = yield* fireInTurn("UserPromptSubmit", {
    fields: { prompt: typedIn(prompt) },
    manner: "quiet",
  })
  const refusal = block ?? halt
  if (refusal === undefined) return context ? [reminder(fromHook("UserPromptSubmit", context)), ...blocks] : blocks
  yield* record({ _tag: "Withheld" }, notice("warning", `A hook kept your message from the model: ${refusal}`))
  return undefined
})

/** Gives what to run each time that the model has finished. It says whether a hook has sent the model back to work. */
export const makeStopHooks = (): HookEffect<boolean> => {
  let blocks = 0
  return Effect.gen(function* () {
    const { parentCall, agent, transcript } = yield* Conversation
    const event = parentCall === undefined ? "Stop" : "SubagentStop"
    if ((yield* hooksFor(event)).length === 0) return false
    const last = messagesOf(transcript()).findLast(({ role }) => role === "assistant")
    const said = textIn(yield* (yield* Journal).withContents(last?.content ?? []))
    const type = parentCall === undefined ? undefined : (agent?.name ?? "general-purpose")
    const fields = { stop_hook_active: blocks > 0, last_assistant_message: said, agent_type: type }
    const { block, halt } = yield* fireInTurn(
      event,
      { fields, manner: "shown" },
      type === undefined ? undefined : [type],
    )
    if (block === undefined || halt !== undefined) return false
    if (blocks++ < MAX_STOP_BLOCKS) return yield* Effect.as(remind(fromHook(event, block)), true)
    const text = `A ${event} hook has sent the model back ${MAX_STOP_BLOCKS} times and still objects, so it stops here.`
    return yield* Effect.as(record(notice("warning", text)), false)
  })
}

/** Gives why the compaction should not go ahead, if a hook says so. */
export const preCompactHooks = (focus: string | undefined): HookEffect<string | undefined> => {
  const trigger = focus === undefined ? "auto" : "manual"
  const fields = { trigger, custom_instructions: focus ?? "" }
  return Effect.map(fireFor("PreCompact", trigger, { fields, manner: "shown" }), ({ block }) => block)
}
