/** Permission rules: how they are written, and what each one covers. */
import { ourToolName } from "../claude-tools.ts"
import { isMcpTool } from "../mcp/names.ts"
import type { Access, SimpleCommand } from "../shell/analysis.ts"
import {
  type CommandPattern,
  commandPattern,
  type Commands,
  grantsCommand,
  mayExpandInto,
  mayRunCommand,
  runsCommand,
} from "./command-patterns.ts"
import { type Anchors, type Clues, type PathPattern, pathPattern, type Reach } from "./path-patterns.ts"
import { fits, wildcard } from "./wildcard.ts"

/** `real` is `path` with its links resolved. */
export interface FileNeed {
  readonly _tag: Access
  readonly path: string
  readonly real: string
}

/** All that a command line may do. Deny and ask rules judge this, and it needs no allow rule of its own. */
export interface LineNeed extends Commands, Clues {
  readonly _tag: "Line"
  /** Those that are opened by the programs that it starts, such as `sh -c`. */
  readonly files: ReadonlyArray<FileNeed>
  /** How it may open files whose paths its text does not give. */
  readonly hiddenAccess: ReadonlyArray<Access>
}

/** How a line runs in the sandbox. */
export interface Placement {
  /** It is made of `git` and reading commands, and may write to the repository of this folder. */
  readonly gitFolder?: string
  /** For the model, where it has a `git` command that would write, and may not. */
  readonly gitNote?: string
  /** It stashes, and neither stages nor commits. */
  readonly isStash?: boolean
}

/** Where a program is to run, in `auto` and `plan`. What was authorised holds even if the mode changes meanwhile. */
export type PlaceNeed =
  | ({ readonly _tag: "Place"; readonly where: "sandbox" } & Placement)
  /** Outside it, but known only to read. */
  | { readonly _tag: "Place"; readonly where: "reading" }
  /** No rule or answer covers this, since the model can edit what an allowed command runs. `why` is for the question. */
  | { readonly _tag: "Place"; readonly where: "outside"; readonly why: string }

/** One thing that a call wants to do. */
export type Need =
  | FileNeed
  | LineNeed
  | PlaceNeed
  | { readonly _tag: "Run"; readonly command: SimpleCommand; readonly line: string }
  /** A command line that does more than run its commands. */
  | { readonly _tag: "Opaque"; readonly line: string }
  | { readonly _tag: "Fetch"; readonly domain: string }
  /** A tool by name. A `free` one needs no rule to allow it. `server` says whose an MCP tool is, which `mcp__a___b` does not. */
  | { readonly _tag: "Use"; readonly tool: string; readonly server?: string; readonly free: boolean }

export interface Rule extends Anchors {
  readonly source: string
  readonly tool: string
  readonly pattern: string | undefined
}

const TAKES_PATTERN = ["bash", "read", "edit", "fetch"]
/** An `edit` rule is about changing a file, whichever tool does it. */
const ALSO_EDIT = ["write", "notebookedit"]

/** The rule that `source` spells, or undefined when it is not one that could ever apply. */
export const parseRule = (source: string, base: string, home: string): Rule | undefined => {
  const [, name, inside] = /^([^()]+?)\s*(?:\((.*)\))?$/s.exec(source.trim()) ?? []
  if (name === undefined) return undefined
  const typed = name.toLowerCase().replace(/[^\w*-]/g, "_")
  const known = ALSO_EDIT.includes(typed) ? "edit" : ourToolName(typed)
  const pattern = inside === undefined || /^\s*\*?\s*$/.test(inside) ? undefined : inside.trim()
  const tool = pattern !== undefined && (known === "grep" || known === "glob") ? "read" : known
  if (pattern !== undefined && !TAKES_PATTERN.includes(tool)) return undefined
  if (pattern !== undefined && tool === "fetch" && !/^domain:\s*[^\s/]+$/i.test(pattern)) return undefined
  return { source, tool, pattern, bases: [base], home, links: new Map() }
}

/** Whether the rule names one of `tools`, or one that could come from an MCP server. */
export const namesKnownTool = ({ tool }: Rule, tools: ReadonlyArray<string>): boolean =>
  tools.some((name) => name.toLowerCase() === tool) || isMcpTool(tool) || tool.includes("*")

/** A rule's pattern is compiled when it is first used, and once. */
const compiled = <A>(compile: (pattern: string, rule: Rule) => A): ((rule: Rule) => A) => {
  const cache = new WeakMap<Rule, A>()
  return (rule) => {
    const known = cache.get(rule)
    if (known !== undefined) return known
    const made = compile(rule.pattern ?? "*", rule)
    cache.set(rule, made)
    return made
  }
}

const commandsOf: (rule: Rule) => CommandPattern = compiled(commandPattern)
const pathsOf: Readonly<Record<Reach, (rule: Rule) => PathPattern>> = {
  grants: compiled((pattern, rule) => pathPattern(pattern, rule, "grants")),
  restricts: compiled((pattern, rule) => pathPattern(pattern, rule, "restricts")),
}

/** The paths that a deny or an ask rule for `read` or `edit` covers. */
export const restrictedPaths: (rule: Rule) => PathPattern = pathsOf.restricts

/** Whether the rule spells this whole line, word for word. */
export const spellsLine = (rule: Rule, line: string): boolean => rule.tool === "bash" && commandsOf(rule).exact === line

/** Whether a command could turn into one that the rule covers, once the shell has expanded it. */
export const mayCoverExpanded = (rule: Rule, command: SimpleCommand): boolean =>
  rule.tool === "bash" && mayExpandInto(commandsOf(rule), command)

export const covers = (rule: Rule, need: Need, reach: Reach): boolean => {
  const { tool, pattern } = rule
  switch (need._tag) {
    case "Use": {
      if (pattern !== undefined) return false
      const name = need.tool.toLowerCase()
      if (fits(wildcard(tool), name)) return true
      if (need.server !== undefined) return need.server.toLowerCase() === tool
      return isMcpTool(tool) && tool.split("__").length === 2 && name.startsWith(`${tool}__`)
    }
    case "Read":
    case "Edit": {
      if (tool !== need._tag.toLowerCase()) return false
      const paths = reach === "grants" || need.path === need.real ? [need.real] : [need.real, need.path]
      return pattern === undefined || paths.some(pathsOf[reach](rule).matches)
    }
    case "Line":
      if (reach === "grants") return false
      return tool === "bash"
        ? pattern === undefined || runsCommand(commandsOf(rule), need)
        : need.files.some((file) => covers(rule, file, reach))
    case "Run":
    case "Opaque":
      if (tool !== "bash" || reach === "restricts") return false
      if (pattern === undefined || spellsLine(rule, need.line)) return true
      return need._tag === "Run" && grantsCommand(commandsOf(rule), need.command)
    case "Place":
      return false
    case "Fetch": {
      const domain = pattern?.replace(/^domain:\s*/i, "").toLowerCase() ?? "*"
      const isBelow = reach === "restricts" && need.domain.endsWith(`.${domain}`)
      return tool === "fetch" && (fits(wildcard(domain), need.domain) || isBelow)
    }
  }
}

/** Whether a part of a line that cannot be judged may do what the rule restricts, going by what the line names. */
export const suspects = (rule: Rule, need: Need): boolean => {
  if (need._tag !== "Line") return false
  if (rule.tool === "bash") return mayRunCommand(commandsOf(rule), need)
  return (
    need.hiddenAccess.some((access) => access.toLowerCase() === rule.tool) && pathsOf.restricts(rule).isNamedBy(need)
  )
}
