/** The hooks of the settings files. The user can switch off all of them, and a project only its own. */
import { type Hook, parseHooks } from "../../domain/hooks/definitions.ts"
import type { Source, Sources, Tell } from "./source.ts"

const switchIn = (sources: ReadonlyArray<Source>): Source | undefined => {
  const last = sources.findLast(({ content }) => typeof content.disableAllHooks === "boolean")
  return last?.content.disableAllHooks ? last : undefined
}

export const hooksIn = (source: Source, { claude, own, project }: Sources, tell: Tell): ReadonlyArray<Hook> => {
  const { path, owner, content } = source
  const { hooks, problems } = parseHooks(content.hooks, path)
  const scope = owner === "project" ? "project" : "user"
  const byProject = switchIn(project)
  const off = switchIn([...claude, ...own]) ?? (scope === "project" ? byProject : undefined)
  if (off) {
    if (hooks.length > 0) tell("remark", `The hooks in ${path} do not run: ${off.path} has disableAllHooks.`)
    return []
  }
  if (byProject && hooks.length > 0)
    tell("notice", `Your own hooks still run: disableAllHooks in ${byProject.path} covers only the project's.`)
  for (const problem of problems) tell("notice", problem)
  return hooks.map((hook) => ({ ...hook, scope }))
}
