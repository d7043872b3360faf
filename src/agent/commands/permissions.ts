import { Effect } from "effect"
import { namesKnownTool, parseRule } from "../../domain/permissions/rules.ts"
import type { Verdict } from "../../domain/session/events.ts"
import { bullets, code } from "../../domain/session/markdown.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { ToolEffect } from "../../services/tool-runner.ts"
import { record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { offeredTools } from "../turn/offered-tools.ts"
import type { Action, SlashCommand } from "./command.ts"

const VERDICTS: ReadonlyArray<Verdict> = ["deny", "ask", "allow"]
const HOW = "Change this session's rules with `/permissions allow|ask|deny RULE` and `/permissions remove RULE`."

const list = Effect.gen(function* () {
  const { settings } = yield* TurnConfig
  const { remembered, options } = (yield* Journal).state()
  const lines = VERDICTS.flatMap((verdict) => [
    ...settings[verdict].map(({ source }) => `${verdict} ${code(source)} (settings)`),
    ...remembered
      .filter((entry) => entry.verdict === verdict)
      .map(({ rule }) => `${verdict} ${code(rule)} (this session)`),
  ])
  return { say: [`Mode: ${options.mode}.`, bullets(lines) || "There are no rules.", HOW].join("\n\n") }
})

const add = Effect.fnUntraced(function* (verdict: Verdict, rule: string) {
  const { cwd } = yield* CurrentSession
  const { home } = yield* Host
  const parsed = parseRule(rule, cwd, home)
  if (!parsed || /^[^(]*\s\w/.test(rule))
    return { say: `${code(rule)} is not a rule. Rules look like \`bash(npm test *)\` or \`edit(src/**)\`.` }
  yield* record({ _tag: "Remembered", verdict, rule, typed: true })
  const isKnown = namesKnownTool(parsed, [...(yield* offeredTools).keys()])
  return {
    say: `Added for this session: ${verdict} ${code(rule)}.${isKnown ? "" : " No tool has that name."}`,
  }
})

const remove = Effect.fnUntraced(function* (rule: string) {
  const { settings } = yield* TurnConfig
  if ((yield* Journal).state().remembered.some((entry) => entry.rule === rule)) {
    return yield* Effect.as(record({ _tag: "Forgot", rule }), { say: `Removed ${code(rule)}.` })
  }
  const isSet = VERDICTS.some((verdict) => settings[verdict].some(({ source }) => source === rule))
  return {
    say: isSet
      ? `${code(rule)} comes from a settings file. Remove it there.`
      : `This session has no rule ${code(rule)}.`,
  }
})

export const permissions: SlashCommand = {
  name: "permissions",
  description: "List the permission rules, or add or remove one for this session",
  hint: "allow|ask|deny|remove RULE",
  accepts: /^(list|add|allow|ask|deny|remove)\b/,
  run: (args): ToolEffect<Action> => {
    const [, verb, rule] = /^(?:add\s+)?(allow|ask|deny|remove)\s+(.+)$/s.exec(args) ?? []
    if (rule === undefined) return list
    const verdict = VERDICTS.find((known) => known === verb)
    return verdict ? add(verdict, rule) : remove(rule.replace(/^(allow|ask|deny)\s+/, ""))
  },
}
