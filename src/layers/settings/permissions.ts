/** The `permissions` key of one file. */
import { absolute } from "../../domain/path.ts"
import { parseRule, type Rule } from "../../domain/permissions/rules.ts"
import type { Verdict } from "../../domain/session/events.ts"
import { Mode } from "../../domain/session/options.ts"
import type { Source, Tell } from "./source.ts"

/** A command pasted from a web page may have no-break spaces between its words. */
export const ruleOf = (text: string, { base }: Source, home: string): Rule | undefined =>
  parseRule(/^\s*bash/i.test(text) ? text.replaceAll("\u00a0", " ") : text, base, home)

export const rulesIn = (source: Source, verdict: Verdict, home: string): ReadonlyArray<Rule> =>
  (source.content.permissions?.[verdict] ?? []).flatMap((text) => {
    const rule = ruleOf(text, source, home)
    return rule ? [{ ...rule, root: source.root }] : []
  })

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
