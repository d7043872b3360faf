/** Names every rule of the settings files that cannot apply. It loads the tools, so it is loaded only where there are rules. */
import { namesKnownTool } from "../../domain/permissions/rules.ts"
import type { Verdict } from "../../domain/session/events.ts"
import { builtInTools } from "../../tools/index.ts"
import { ruleOf } from "./permissions.ts"
import type { Source, Sources, Tell } from "./source.ts"

/** Tools of Claude Code's that Tandem has nothing like, so that a rule against one holds already. */
const ABSENT_TOOL = /^\s*(WebSearch|PowerShell|LSP|Cron\w+|E(nter|xit)Worktree|EnterPlanMode)\s*(\(|$)/

const nameIn = (source: Source, verdict: Verdict, home: string, tell: Tell): void => {
  const idle = (source.content.permissions?.[verdict] ?? []).filter((text) => {
    const rule = ruleOf(text, source, home)
    const isException = rule?.tool !== "bash" && rule?.pattern?.startsWith("!")
    return !rule || isException || !namesKnownTool(rule, Object.keys(builtInTools))
  })
  const matters = (text: string): boolean => verdict !== "allow" && !ABSENT_TOOL.test(text)
  for (const level of ["fault", "remark"] as const) {
    const texts = idle.filter((text) => matters(text) === (level === "fault")).map((text) => JSON.stringify(text))
    const [rules, match, they] = texts.length === 1 ? ["rule", "matches", "it"] : ["rules", "match", "they"]
    const what = `The ${verdict} ${rules} ${texts.join(", ")} in ${source.path}`
    if (texts.length > 0) tell(level, `${what} ${match} no built-in tool or form, so ${they} may not apply.`)
  }
}

export const nameIdleRules = ({ claude, own, project, above }: Sources, home: string, tell: Tell): void => {
  for (const source of [...claude, ...own, ...project, ...above]) {
    for (const verdict of ["ask", "deny"] as const) nameIn(source, verdict, home, tell)
    // A file above the project can only restrict it.
    if (!above.includes(source)) nameIn(source, "allow", home, tell)
  }
}
