/** `/permissions`: the rules that hold in a session, and changes to its own. */
import { Effect } from "effect"
import { bullets, code } from "../../domain/markdown/format.ts"
import { namesKnownTool, parseRule } from "../../domain/permissions/rules.ts"
import type { Verdict } from "../../domain/session/events.ts"
import { Host } from "../../services/host.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { Settings } from "../../services/settings.ts"
import type { ToolEffect } from "../../services/tool-runner.ts"
import { record } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { offeredTools } from "../turn/offered-tools.ts"
import type { Action, SlashCommand } from "./command.ts"

const VERDICTS: ReadonlyArray<Verdict> = ["deny", "ask", "allow"]
const HOW =
  'Change this session\'s rules with `/permissions allow|ask|deny RULE` and `/permissions remove RULE`. `/permissions save` keeps its "always" answers for this project.'

const list = Effect.gen(function* () {
  const { settings } = yield* TurnConfig
  const { remembered, options } = (yield* Journal).state()
  const lines = VERDICTS.flatMap((verdict) => [
    ...settings[verdict].map(({ source }) => `${verdict} ${code(source)} (settings)`),
    ...settings.saved
      .filter((entry) => entry.verdict === verdict)
      .map(({ rule }) => `${verdict} ${code(rule)} (saved for this project)`),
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
  const isRemembered = (yield* Journal).state().remembered.some((entry) => entry.rule === rule)
  const isSaved = settings.saved.some((entry) => entry.rule === rule)
  if (isRemembered) yield* record({ _tag: "Forgot", rule })
  if (isSaved)
    yield* (yield* Settings).changeSaved(settings.projectRoot, (saved) => saved.filter((entry) => entry.rule !== rule))
  if (isRemembered || isSaved) return { say: `Removed ${code(rule)}.` }
  const isSet = VERDICTS.some((verdict) => settings[verdict].some(({ source }) => source === rule))
  return {
    say: isSet
      ? `${code(rule)} comes from a settings file. Remove it there.`
      : `This session has no rule ${code(rule)}.`,
  }
})

const save = Effect.gen(function* () {
  const { cwd } = yield* CurrentSession
  const { settings } = yield* TurnConfig
  const answers = (yield* Journal)
    .state()
    .remembered.flatMap(({ verdict, rule, typed }) => (typed || verdict === "ask" ? [] : [{ verdict, rule, cwd }]))
  if (answers.length === 0) return { say: 'This session has no "always" answer to save.' }
  yield* (yield* Settings).changeSaved(settings.projectRoot, (saved) => [...saved, ...answers])
  const lines = answers.map(({ verdict, rule }) => `${verdict} ${code(rule)}`)
  return { say: `Saved for every session in ${code(settings.projectRoot)}:\n\n${bullets(lines)}` }
})

export const permissions: SlashCommand = {
  name: "permissions",
  description: "List the permission rules, add or remove one, or save this session's answers",
  hint: "allow|ask|deny|remove RULE, or save",
  accepts: /^(list|add|allow|ask|deny|remove|save)\b/,
  run: (args): ToolEffect<Action> => {
    const [, verb, rule] = /^(?:add\s+)?(allow|ask|deny|remove)\s+(.+)$/s.exec(args) ?? []
    if (rule === undefined) return args.startsWith("save") ? save : list
    const verdict = VERDICTS.find((known) => known === verb)
    return verdict ? add(verdict, rule) : remove(rule.replace(/^(allow|ask|deny)\s+/, ""))
  },
}
