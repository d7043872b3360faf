/** The hooks around a tool call: before it, in place of its question, and after it. */
import { Effect, HashMap, Option, TextDiff } from "effect"
import { diffLines, toLf } from "../../domain/files/line-ends.ts"
import { readable, versionOf } from "../../domain/files/text-file.ts"
import type { HookAnswer } from "../../domain/hooks/answer.ts"
import { type HookCall, hookCall, hookResponse } from "../../domain/hooks/calls.ts"
import type { HookEvent } from "../../domain/hooks/definitions.ts"
import { covers, type Need, parseRule, suspects } from "../../domain/permissions/rules.ts"
import { withStatus } from "../../domain/text.ts"
import { EditorFs } from "../../services/editor-fs.ts"
import { Host } from "../../services/host.ts"
import type { Call, Outcome } from "../../services/tool-runner.ts"
import { Conversation, record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { fire, hooksFor } from "./fire.ts"
import type { HookEffect } from "./trigger.ts"

/** A call as it stands, with the input that its tool's schema took. */
export interface HookedCall {
  readonly call: Call
  readonly input: unknown
  readonly needs: ReadonlyArray<Need>
}

const translated = ({ call, input }: HookedCall): HookCall => hookCall(call.started.name, input, call.resolve)

const matching = Effect.fnUntraced(function* (event: HookEvent, hooked: HookedCall) {
  if ((yield* hooksFor(event)).length === 0) return []
  const { home } = yield* Host
  const { projectRoot } = (yield* TurnConfig).settings
  // A condition that cannot be judged counts as met, since the hook may be a guard.
  const isMet = (condition: string | undefined): boolean => {
    const rule = condition === undefined ? undefined : parseRule(condition, projectRoot, home)
    return !rule || hooked.needs.some((need) => covers(rule, need, "restricts") || suspects(rule, need))
  }
  return (yield* hooksFor(event, translated(hooked).names)).filter(({ condition }) => isMet(condition))
})

const fieldsOf = (hooked: HookedCall): Readonly<Record<string, unknown>> => {
  const { name, input } = translated(hooked)
  return { tool_name: name, tool_input: input, tool_use_id: hooked.call.started.id }
}

/** A new input comes back whole, and in the tool's own names. */
export const askHooks = Effect.fnUntraced(function* (event: "PreToolUse" | "PermissionRequest", hooked: HookedCall) {
  const hooks = yield* matching(event, hooked)
  const answer: HookAnswer = hooks.length > 0 ? yield* fire(hooks, { fields: fieldsOf(hooked), manner: "quiet" }) : {}
  const input = answer.input && translated(hooked).withChanges(answer.input)
  return { ...answer, input: JSON.stringify(input) === JSON.stringify(hooked.input) ? undefined : input }
})

/** Up to this size the model is shown what a hook changed, which saves it reading the file again. */
const MAX_SHOWN_DIFF_CHARS = 3000

/** Runs the hooks, and says what they did to the file that the call has just changed. */
const watching = Effect.fnUntraced(function* (path: string, hooks: HookEffect<HookAnswer>) {
  const files = yield* EditorFs
  const look = Effect.orElseSucceed(files.read(path), () => undefined)
  const before = yield* look
  const answer = yield* hooks
  const after = yield* look
  if (!before || before.text === after?.text) return { answer }

  const edits = after && diffLines(toLf(readable(before)), toLf(readable(after)))
  const diff = edits && TextDiff.unified(edits, { fromFile: path, toFile: path, context: 1 })
  if (!diff || diff.length > MAX_SHOWN_DIFF_CHARS)
    return { answer, change: "A hook then changed the file. Read it again before you change it." }
  const known = HashMap.get((yield* Conversation).transcript().versions, path)
  if (Option.contains(known, versionOf(before))) yield* record({ _tag: "Saw", path, digest: versionOf(after) })
  return { answer, change: `A hook then changed the file:\n${diff.trimEnd()}` }
})

export interface AfterHooks {
  readonly outcome: Outcome
  readonly halt?: string | undefined
}

/** Gives the result with what the hooks have to say of it. */
export const afterHooks = Effect.fnUntraced(function* (hooked: HookedCall, outcome: Outcome, isReadOnly: boolean) {
  const hooks = yield* matching(outcome.failed ? "PostToolUseFailure" : "PostToolUse", hooked)
  const unchanged: AfterHooks = { outcome }
  if (hooks.length === 0) return unchanged
  const result = outcome.failed
    ? { error: outcome.text, is_interrupt: false }
    : { tool_response: hookResponse(translated(hooked), outcome.text) }
  const running = fire(hooks, { fields: { ...fieldsOf(hooked), ...result }, manner: isReadOnly ? "quiet" : "shown" })
  const { answer, change }: { answer: HookAnswer; change?: string } = outcome.diff
    ? yield* watching(outcome.diff.path, running)
    : { answer: yield* running }
  const notes = [
    change,
    answer.block && `A hook objects: ${answer.block}`,
    answer.context && `A hook adds: ${answer.context}`,
  ]
  const text = notes.reduce<string>((all, note) => (note ? withStatus(all, note) : all), answer.output ?? outcome.text)
  return { outcome: { ...outcome, text }, halt: answer.halt }
})
