/** Doctor's lines for commands, skills and agents: what each file gave, and all in it that is not honoured. */
import { Effect } from "effect"
import type { Agent, CatalogFile, Template } from "../../../../domain/catalog/skill-catalog.ts"
import { surveyCatalog } from "../../../../layers/reports/catalog.ts"
import { Credentials } from "../../../../services/credentials.ts"
import type { Disk } from "../../../../services/disk.ts"
import type { Host } from "../../../../services/host.ts"
import type { Settings } from "../../../../services/settings.ts"
import { type Check, noted, passed } from "./check.ts"

const fileCheck = (kind: string, file: CatalogFile, traits: ReadonlyArray<string | false | undefined>): Check => {
  const { name, path, unsupported, ignored } = file
  const gave = [path, ...traits, ignored.length > 0 && `no meaning here: ${ignored.join(", ")}`]
    .filter(Boolean)
    .join("; ")
  return unsupported.length > 0
    ? noted(`${kind} ${name}`, gave, `It works, but this is not honoured: ${unsupported.join(", ")}.`)
    : passed(`${kind} ${name}`, gave)
}

const templateTraits = ({ isForModel, isForUser, runsIn }: Template): ReadonlyArray<string | false> => [
  !isForModel && "not offered to the model",
  !isForUser && "no slash command",
  runsIn !== undefined && `runs in ${runsIn || "a subagent"}`,
]

const agentTraits = ({
  tools,
  disallowedTools,
  onlyReads,
  model,
}: Agent): ReadonlyArray<string | false | undefined> => [
  tools ? `tools: ${[...new Set(tools.map(({ name, rule }) => rule ?? name))].join(", ") || "none"}` : "all tools",
  disallowedTools.length > 0 && `without: ${disallowedTools.map(({ name, rule }) => rule ?? name).join(", ")}`,
  onlyReads && "only reads",
  model && `model: ${model}`,
]

/** Counts as unsupported a model that has no key here, and each skill that does not exist. */
const withMissingParts = Effect.fnUntraced(function* (agent: Agent, skills: ReadonlyArray<Template>) {
  const hasNoKey = agent.model?.includes("/") && !(yield* (yield* Credentials).canUse(agent.model))
  const missing = agent.skills.filter((name) => !skills.some((skill) => skill.isForModel && skill.name === name))
  const lacks = [...(hasNoKey ? ["its model, for lack of a key"] : []), ...missing.map((name) => `the skill ${name}`)]
  return { ...agent, unsupported: [...agent.unsupported, ...lacks] }
})

export const catalogChecks = Effect.fnUntraced(function* (
  cwd: string,
): Effect.fn.Return<ReadonlyArray<Check>, never, Credentials | Disk | Host | Settings> {
  const { commands, skills, agents, hidden, warnings, offered } = yield* surveyCatalog(cwd)
  const taken = ({ name, description, isForUser }: Template): string | false =>
    isForUser &&
    !offered.some((command) => command.name === name && command.description === description) &&
    `/${name} is another command`
  return [
    ...commands.map((command) => fileCheck("command", command, [...templateTraits(command), taken(command)])),
    ...skills.map((skill) => fileCheck("skill", skill, [...templateTraits(skill), taken(skill)])),
    ...(yield* Effect.forEach(agents, (agent) => withMissingParts(agent, skills))).map((agent) =>
      fileCheck("agent", agent, agentTraits(agent)),
    ),
    ...hidden.map(({ name, path }) =>
      noted("hidden", `${path} gives way to another ${name}.`, "Rename one to use both."),
    ),
    ...warnings.map((message) => noted("skipped", message, "Mend it, or remove it.")),
  ]
})
