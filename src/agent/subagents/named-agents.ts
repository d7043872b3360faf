/** Finds the agent that a task names, among the user's and our own, and settles what it runs under. */
import { Effect } from "effect"
import { type Agent, agentNames, type Template, unfilledNote } from "../../domain/catalog/skill-catalog.ts"
import { oneLine } from "../../domain/text.ts"
import { Host } from "../../services/host.ts"
import { Warnings } from "../../services/session/warnings.ts"
import { ToolError } from "../../services/tool-error.ts"
import type { ToolReturn } from "../../services/tool-runner.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { modelFor } from "./agent-model.ts"
import { rulesIn } from "./agent-tools.ts"

const EXPLORE: Agent = {
  name: "explore",
  description: "Only reads.",
  path: "",
  body: "You find things out in a project, and can change nothing. Search widely, read what matters, and answer with what you found, by path and line. Say what you looked for and did not find.",
  tools: [{ name: "read" }, { name: "grep" }, { name: "glob" }],
  disallowedTools: [],
  onlyReads: true,
  skills: [],
  isProjects: false,
  unsupported: [],
  ignored: [],
}

/** Files that were written for Claude Code name its own agents. */
const UNNAMED = /^(|general-purpose)$/
const READS = /^(explore|plan)$/

export interface ResolvedAgent {
  /** With its skills in its prompt, and a model that can be used or none. */
  readonly agent: Agent | undefined
  readonly config: TurnConfig["Service"]
}

const preloaded = (skill: Template): string =>
  `The skill ${skill.name} (${skill.path}):\n\n${skill.body}${unfilledNote(skill)}`

export const resolveAgent = Effect.fnUntraced(function* (asked: string): ToolReturn<ResolvedAgent> {
  const config = yield* TurnConfig
  const { settings, catalog } = config
  const wanted = asked.trim().toLowerCase()
  const found =
    catalog.agents.find(({ name }) => name === asked) ??
    catalog.agents.find(({ name }) => name.toLowerCase() === wanted) ??
    // Files that came from a plugin write `plugin:agent`.
    catalog.agents.find(({ name }) => wanted.endsWith(`:${name.toLowerCase()}`)) ??
    (READS.test(wanted) ? EXPLORE : undefined)
  if (!found && UNNAMED.test(wanted)) return { agent: undefined, config }
  if (!found) {
    const others = agentNames([EXPLORE, ...catalog.agents.filter(({ name }) => name !== EXPLORE.name)])
    return yield* new ToolError({ message: `There is no agent named ${oneLine(asked, 100)}. There are: ${others}.` })
  }

  const skills = catalog.skills.filter(({ name, isForModel }) => isForModel && found.skills.includes(name))
  const missing = found.skills.filter((name) => !skills.some((skill) => skill.name === name))
  if (missing.length > 0)
    yield* (yield* Warnings).once(`${found.path} names skills that a model cannot use here: ${missing.join(", ")}.`)
  const denied = rulesIn(found.disallowedTools, settings.projectRoot, (yield* Host).home)
  return {
    agent: { ...found, body: [found.body, ...skills.map(preloaded)].join("\n\n"), model: yield* modelFor(found) },
    config: denied.length > 0 ? { ...config, settings: { ...settings, deny: [...settings.deny, ...denied] } } : config,
  }
})
