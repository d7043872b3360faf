/** What an agent file leaves of the tools. It only ever takes away: a call that it lets by still meets the rules. */
import { Effect, Predicate } from "effect"
import type { Agent, ToolChoice } from "../../domain/catalog/skill-catalog.ts"
import { isMcpTool } from "../../domain/mcp/names.ts"
import { FIND_TOOLS } from "../../domain/model/tool-search.ts"
import { covers, type Need, parseRule, type Rule } from "../../domain/permissions/rules.ts"
import { fits, wildcard } from "../../domain/permissions/wildcard.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Permissions } from "../../services/session/permissions.ts"
import { ToolError } from "../../services/tool-error.ts"
import type { OfferedTool } from "../../services/tool-runner.ts"
import { needsOfText } from "../permissions/line-needs.ts"

const readingLines = Effect.promise(() => import("../permissions/reading-line.ts"))

const names = ({ name }: ToolChoice, tool: OfferedTool): boolean => {
  const offered = tool.name.toLowerCase()
  const pattern = name.replace(/[^\w*-]/g, "_")
  return fits(wildcard(pattern), offered) || (isMcpTool(pattern) && offered.startsWith(`${pattern}__`))
}

export const rulesIn = (choices: ReadonlyArray<ToolChoice>, base: string, home: string): ReadonlyArray<Rule> =>
  choices.flatMap(({ rule }) => (rule && parseRule(rule, base, home)) || [])

const commandIn = (input: unknown): string | undefined =>
  Predicate.hasProperty(input, "command") && Predicate.isString(input.command) ? input.command : undefined

/** `patterns` is empty if the file gives the whole tool. */
const limited = (tool: OfferedTool, patterns: ReadonlyArray<ToolChoice>, onlyReads: boolean): OfferedTool => {
  const limits = [...(onlyReads ? ["commands that only read"] : []), ...patterns.map(({ rule }) => rule)].join(", ")
  return {
    ...tool,
    description: `${tool.description} You are limited to ${limits}.`,
    needs: Effect.fnUntraced(function* (input, place) {
      const refusal = new ToolError({ message: `Not allowed: this agent is limited to ${limits}.` })
      const byName: Need = { _tag: "Use", tool: tool.name, free: tool.readOnly === true }
      const needs = tool.needs ? yield* tool.needs(input, place) : [byName]
      const command = commandIn(input)
      // In the sandbox a line's needs do not list its commands.
      const line = command === undefined ? undefined : yield* needsOfText(command, place.cwd)
      const rules = rulesIn(patterns, yield* (yield* Disk).realPath(place.cwd), (yield* Host).home)
      const judged = (line?.byRules ?? needs).filter(({ _tag }) => _tag !== "Line" && !(line && _tag === "Read"))
      if (rules.length > 0 && !judged.every((need) => rules.some((rule) => covers(rule, need, "grants"))))
        return yield* refusal
      if (!onlyReads) return needs
      const policy = yield* (yield* Permissions).policy
      const isReading = line && (yield* (yield* readingLines).isReadingLine(line.analysis, place.cwd, policy))
      return isReading ? needs : yield* refusal
    }),
  }
}

export const toolsFor = (agent: Agent, all: ReadonlyArray<OfferedTool>): ReadonlyArray<OfferedTool> => {
  const kept = all.flatMap((tool) => {
    if (tool.name === FIND_TOOLS) return [tool]
    const choices = agent.tools?.filter((choice) => names(choice, tool))
    const isTooStrong = agent.onlyReads && !tool.readOnly
    if (choices?.length === 0 || (isTooStrong && tool.name !== "bash")) return []
    if (agent.disallowedTools.some((choice) => !choice.rule && names(choice, tool))) return []
    const patterns = choices?.every(({ rule }) => rule) ? choices : []
    return [patterns.length > 0 || isTooStrong ? limited(tool, patterns, isTooStrong) : tool]
  })
  return kept.some(({ name }) => isMcpTool(name)) ? kept : kept.filter(({ name }) => name !== FIND_TOOLS)
}
