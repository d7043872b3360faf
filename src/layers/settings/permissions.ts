/** The `permissions` key of one file. Whatever in it cannot apply is named. */
import { absolute } from "../../domain/path.ts"
import { namesKnownTool, parseRule, type Rule } from "../../domain/permissions/rules.ts"
import type { Verdict } from "../../domain/session/events.ts"
import { Mode } from "../../domain/session/options.ts"
import { builtInTools } from "../../tools/index.ts"
import type { Source, Tell } from "./source.ts"

/** Tools of Claude Code's that Tandem has nothing like, so that a rule against one holds already. */
const ABSENT_TOOL = /^\s*(WebSearch|PowerShell|LSP|Cron\w+|E(nter|xit)Worktree|EnterPlanMode)\s*(\(|$)/

export const rulesIn = (source: Source, verdict: Verdict, home: string, tell: Tell): ReadonlyArray<Rule> => {
  const { path, base, root, content } = source
  const parsed = (content.permissions?.[verdict] ?? []).map((text) => {
    // A command pasted from a web page may have no-break spaces between its words.
    const rule = parseRule(/^\s*bash/i.test(text) ? text.replaceAll("\u00a0", " ") : text, base, home)
    const isException = rule?.tool !== "bash" && rule?.pattern?.startsWith("!")
    return { text, rule, applies: rule && !isException && namesKnownTool(rule, Object.keys(builtInTools)) }
  })
  const idle = parsed.filter(({ applies }) => !applies).map(({ text }) => text)
  const matters = (text: string): boolean => verdict !== "allow" && !ABSENT_TOOL.test(text)
  for (const level of ["fault", "remark"] as const) {
    const texts = idle.filter((text) => matters(text) === (level === "fault")).map((text) => JSON.stringify(text))
    const [rules, match, they] = texts.length === 1 ? ["rule", "matches", "it"] : ["rules", "match", "they"]
    const what = `The ${verdict} ${rules} ${texts.join(", ")} in ${path}`
    if (texts.length > 0) tell(level, `${what} ${match} no built-in tool or form, so ${they} may not apply.`)
  }
  return parsed.flatMap(({ rule }) => (rule ? [{ ...rule, root }] : []))
}

/** From the user's tree, since `../lib` does not lie beside a worktree. */
export const directoriesIn = ({ base, baseInProject = base, content }: Source, home: string): ReadonlyArray<string> =>
  (content.permissions?.additionalDirectories ?? []).map((folder) => absolute(folder, baseInProject, home))

export const modeIn = ({ path, owner, content }: Source, tell: Tell): Mode | undefined => {
  const given = content.permissions?.defaultMode
  if (!given) return undefined
  const what = `The defaultMode ${JSON.stringify(given)} in ${path}`
  if (given === "dontAsk") tell("notice", `${what} is not used: default takes its place, and asks where that refuses.`)
  if (given === "dontAsk" || given === "manual") return "default"
  const mode = Mode.literals.find((known) => known === given)
  if (mode && (mode !== "bypassPermissions" || owner !== "project")) return mode
  const why = mode ? "a project cannot choose it" : `the modes are ${Mode.literals.join(", ")}`
  tell("fault", `${what} is not used: ${why}.`)
  return undefined
}
