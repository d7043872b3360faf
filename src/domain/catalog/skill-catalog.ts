/** The commands, skills and agents that a user has written, and what the model and the user are told of them. */
import { Array as Arr } from "effect"
import { MAX_AGENT_LIST_CHARS, MAX_DESCRIBED_SKILLS, MAX_SKILL_LIST_CHARS } from "../limits.ts"
import { basename, dirname } from "../path.ts"
import type { Effort } from "../session/options.ts"
import { clip, count, listed, oneLine } from "../text.ts"

export interface CommandInfo {
  /** Without the slash. */
  readonly name: string
  readonly description: string
  /** What may follow the name. A command without one takes nothing. */
  readonly hint?: string
}

export interface CatalogFile {
  readonly name: string
  readonly description: string
  readonly path: string
  readonly body: string
  /** What it asks for that Claude Code would do and Tandem does not. */
  readonly unsupported: ReadonlyArray<string>
  /** Its keys that have no effect in either, such as `author`. */
  readonly ignored: ReadonlyArray<string>
}

/** A command or a skill. */
export interface Template extends CatalogFile, CommandInfo {
  /** `$name` stands for the argument in that position. */
  readonly argumentNames: ReadonlyArray<string>
  readonly isForModel: boolean
  readonly isForUser: boolean
  /** It has shell lines or placeholders, which only a slash command fills in. */
  readonly hasBlanks: boolean
  /** The subagent that it runs in. Empty for one with no name. */
  readonly runsIn: string | undefined
}

/** A tool that an agent file names. */
export interface ToolChoice {
  /** Ours, in lower case. It may be an MCP server's prefix, or have a `*`. */
  readonly name: string
  /** As a permission rule, if it is limited to a pattern, as `Bash(git diff *)` is. */
  readonly rule?: string
}

export interface Agent extends CatalogFile {
  /** Undefined for all. */
  readonly tools?: ReadonlyArray<ToolChoice> | undefined
  readonly disallowedTools: ReadonlyArray<ToolChoice>
  readonly onlyReads: boolean
  /** As the file has it: an id or an alias. */
  readonly model?: string | undefined
  readonly effort?: Effort | undefined
  /** Those that it starts with. */
  readonly skills: ReadonlyArray<string>
  readonly isProjects: boolean
}

export interface SkillCatalog {
  readonly commands: ReadonlyArray<Template>
  readonly skills: ReadonlyArray<Template>
  readonly agents: ReadonlyArray<Agent>
  /** Those that gave way to another of the same name. */
  readonly hidden: ReadonlyArray<CatalogFile>
  /** One for each file or folder that was skipped. */
  readonly warnings: ReadonlyArray<string>
}

const MAX_DESCRIBED_AGENTS = 100
const MAX_AGENT_DESCRIPTION_CHARS = 500
const MAX_NAMES_CHARS = 3000
const MAX_WARNINGS = 5

const UNFILLED =
  "!`command` lines and ```! blocks have NOT been run, so run those that you need with bash; $ARGUMENTS stands for what was asked"

/** For a model that has a skill's file as it is on disk. */
export const unfilledNote = ({ hasBlanks, path }: Template): string =>
  hasBlanks ? `\n[In this skill, ${UNFILLED}; \${CLAUDE_SKILL_DIR} is ${dirname(path)}.]` : ""

/** Only where their files are, folder by folder. */
const skillFolders = (skills: ReadonlyArray<Template>): string => {
  const groups = Object.entries(Arr.groupBy(skills, ({ path }) => dirname(dirname(path))))
  const lines = groups.map(
    ([parent, group]) => `${parent}: ${group.map(({ path }) => basename(dirname(path))).join(", ")}`,
  )
  return `These folders hold more, each in a SKILL.md:\n${clip(lines.join("\n"), MAX_SKILL_LIST_CHARS)}`
}

/** What the model is told: enough to know when to read a skill. The more there are, the less is said of each. */
export const describeSkills = (all: ReadonlyArray<Template>): string => {
  const skills = all.filter(({ isForModel }) => isForModel)
  if (skills.length === 0) return ""
  const shown = skills.slice(0, MAX_DESCRIBED_SKILLS)
  const total = shown.reduce((sum, { description }) => sum + description.length, 0)
  const room = total > MAX_SKILL_LIST_CHARS ? Math.floor(MAX_SKILL_LIST_CHARS / shown.length) : total
  const where = ({ runsIn }: Template): string =>
    runsIn === undefined ? "" : `, to be given to task${runsIn && ` with the agent ${runsIn}`}`
  return [
    "These skills are available. When one fits the task, read its file first and follow it.",
    ...(skills.some(({ hasBlanks }) => hasBlanks) ? [`In their files, ${UNFILLED}.`] : []),
    ...shown.map((skill) => `- ${skill.name} (${skill.path}${where(skill)}): ${oneLine(skill.description, room)}`),
    ...(shown.length < skills.length ? [skillFolders(skills.slice(shown.length))] : []),
  ].join("\n")
}

export const agentNames = (agents: ReadonlyArray<Agent>): string =>
  listed(
    agents.map(({ name }) => name),
    MAX_NAMES_CHARS,
  )

/** The more there are, the less is said of each, and of the last only their names. */
export const describeAgents = (agents: ReadonlyArray<Agent>): string => {
  if (agents.length === 0) return ""
  const shown = agents.slice(0, MAX_DESCRIBED_AGENTS)
  const room = Math.min(Math.floor(MAX_AGENT_LIST_CHARS / shown.length), MAX_AGENT_DESCRIPTION_CHARS)
  return [
    "task can run these agents. When one fits a job, give its name as `agent`, also where instructions say subagent_type.",
    ...shown.map(({ name, description }) => oneLine(`- ${name}: ${description}`, room)),
    ...(shown.length < agents.length ? [`And: ${agentNames(agents.slice(shown.length))}`] : []),
  ].join("\n")
}

/** What the user is told at a prompt: a few lines, however many files there are. */
export const catalogNotices = ({ commands, skills, agents, warnings }: SkillCatalog): ReadonlyArray<string> => {
  const files = [...commands, ...skills, ...agents].filter(({ unsupported }) => unsupported.length > 0)
  const what = listed([...new Set(files.flatMap(({ unsupported }) => unsupported))], 160)
  const where = listed([...new Set(files.map(({ name }) => name))], 80)
  const more = warnings.length - MAX_WARNINGS
  return [
    ...warnings.slice(0, MAX_WARNINGS),
    ...(more > 0 ? [`\`tandem doctor\` names ${count(more, "more skipped file")}.`] : []),
    ...(files.length > 0
      ? [`Not honoured in your commands, skills and agents (${where}): ${what}. \`tandem doctor\` lists each.`]
      : []),
  ]
}
