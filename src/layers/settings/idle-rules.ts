/** Names every rule of the settings files that cannot apply. */
import { Effect } from "effect"
import { CLAUDE_TOOLS } from "../../domain/claude-tools.ts"
import { namesKnownTool } from "../../domain/permissions/rules.ts"
import type { Verdict } from "../../domain/session/events.ts"
import { ruleOf } from "./permissions.ts"
import type { Source, Sources, Tell } from "./source.ts"

/** Tools of Claude Code's that Tandem has nothing like, so that a rule against one holds already. */
const ABSENT_TOOL = /^\s*(WebSearch|PowerShell|LSP|Cron\w+|E(nter|xit)Worktree|EnterPlanMode)\s*(\(|$)/

/** A session opens without the tools' code, so that is loaded only for a name that is none of the usual ones. */
const USUAL_NAMES = [...CLAUDE_TOOLS.keys()]
const allNames = Effect.promise(async () => Object.keys((await import("../../tools/index.ts")).builtInTools))

const isIdle = (text: string, source: Source, home: string): Effect.Effect<boolean> => {
  const rule = ruleOf(text, source, home)
  const isException = rule?.tool !== "bash" && rule?.pattern?.startsWith("!")
  if (!rule || isException || ABSENT_TOOL.test(text)) return Effect.succeed(true)
  if (namesKnownTool(rule, USUAL_NAMES)) return Effect.succeed(false)
  return Effect.map(allNames, (names) => !namesKnownTool(rule, names))
}

const nameIn = Effect.fnUntraced(function* (source: Source, verdict: Verdict, home: string, tell: Tell) {
  const idle = yield* Effect.filter(source.content.permissions?.[verdict] ?? [], (text) => isIdle(text, source, home))
  const matters = (text: string): boolean => verdict !== "allow" && !ABSENT_TOOL.test(text)
  for (const level of ["fault", "remark"] as const) {
    const texts = idle.filter((text) => matters(text) === (level === "fault")).map((text) => JSON.stringify(text))
    const [rules, match, they] = texts.length === 1 ? ["rule", "matches", "it"] : ["rules", "match", "they"]
    const what = `The ${verdict} ${rules} ${texts.join(", ")} in ${source.path}`
    if (texts.length > 0) tell(level, `${what} ${match} no built-in tool or form, so ${they} may not apply.`)
  }
})

export const nameIdleRules = Effect.fnUntraced(function* (
  { claude, own, project, above }: Sources,
  home: string,
  tell: Tell,
): Effect.fn.Return<void> {
  for (const source of [...claude, ...own, ...project, ...above]) {
    for (const verdict of ["ask", "deny"] as const) yield* nameIn(source, verdict, home, tell)
    // A file above the project can only restrict it.
    if (!above.includes(source)) yield* nameIn(source, "allow", home, tell)
  }
})
