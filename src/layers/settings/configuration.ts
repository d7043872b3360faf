/**
 * Makes one configuration of the files. Deny and ask rules always hold. What a project would grant, and what the user's
 * files for Claude Code would, is kept apart until each is trusted.
 */
import { Array as Arr } from "effect"
import { harborModel } from "../../acp/quirks/others.ts"
import { isSwitchedOff } from "../../domain/mcp/servers.ts"
import { type Providers, routeOf } from "../../domain/model/provider.ts"
import type { Mode } from "../../domain/session/options.ts"
import { inProject } from "../../domain/worktree.ts"
import type { Host } from "../../services/host.ts"
import type { Configuration, GrantsOnTrust, ListedServer, Owner } from "../../services/settings.ts"
import { DEFAULT_MODEL } from "../model/providers.ts"
import { asksLess, type Contribution, contributionOf, grantsOf, reportOf, restrictionsOf } from "./contribution.ts"
import { listServers } from "./servers.ts"
import { lastOf, type Source, type Sources, type Tell } from "./source.ts"
import { trustQuestion } from "./trust-question.ts"

const lastMode = (all: ReadonlyArray<Contribution>): Mode | undefined => all.findLast(({ mode }) => mode)?.mode

const modeLines = (mode: Mode | undefined): ReadonlyArray<string> =>
  mode ? [`Start sessions in the ${mode} mode`] : []

/** Nothing in its digest depends on the session's folder, so that one answer holds in every project. */
const claudeGrants = (
  given: ReadonlyArray<Contribution>,
  servers: ReadonlyArray<ListedServer>,
  mode: Mode | undefined,
  claudeDir: string,
): GrantsOnTrust | undefined => {
  const grants = grantsOf(given)
  const directories = given.flatMap(({ source }) => source.content.permissions?.additionalDirectories ?? [])
  // A project may switch off some of the servers, and the question is the same there.
  const everywhere = servers.map((server) => ({
    ...server,
    switchedOffBy: isSwitchedOff(server.entry) ? server.path : undefined,
  }))
  const question = trustQuestion(`claude ${claudeDir}`, everywhere, { ...grants, directories }, modeLines(mode))
  return question && { ...grants, ...question, owner: "claude", mode }
}

export const configurationOf = (
  sources: Sources,
  providers: Providers,
  host: Host["Service"],
  tell: Tell,
): Omit<Configuration, "saved" | "findings" | "warnings"> => {
  const listedServers = listServers([...sources.claude, ...sources.own, ...sources.project])
  const serversOf = (whose: Owner): ReadonlyArray<ListedServer> => listedServers.filter(({ owner }) => owner === whose)
  const read = (source: Source): Contribution => contributionOf(source, sources, listedServers, host, tell)
  const claude = sources.claude.map(read)
  const own = sources.own.map(read)
  const project = sources.project.map(read)
  const all = [...claude, ...own, ...project, ...sources.above.map((source) => restrictionsOf(source, host.home))]

  const ownShell = lastOf(sources.own, "shell") ?? "builtin"
  const shell = lastOf(sources.project, "shell") ?? ownShell

  const ownModel = lastOf(sources.own, "model") || undefined
  const model = sources.project.findLast(({ content }) => content.model)?.content.model || ownModel
  const { provider } = routeOf(model ?? "", providers)
  const changesProvider = provider !== routeOf(ownModel ?? "", providers).provider
  const forced = harborModel(host.env) ?? (host.env.ANTHROPIC_MODEL || undefined)

  const ownMode = lastMode(own)
  const projectMode = lastMode(project)
  const claudeMode = ownMode ? undefined : lastMode(claude)
  const projectAsks = projectMode !== ownMode && asksLess(projectMode)

  const grants = grantsOf(project)
  const question = trustQuestion(inProject(sources.cwd, sources.worktree), serversOf("project"), grants, [
    ...(shell === ownShell ? [] : [`Run commands in the ${shell} shell`]),
    ...modeLines(projectAsks ? projectMode : undefined),
    ...(changesProvider ? [`Send the conversation to ${provider.name}, for the model ${model}`] : []),
  ])
  return {
    ...grantsOf(own),
    ask: all.flatMap(({ ask }) => ask),
    deny: all.flatMap(({ deny }) => deny),
    projectRoot: sources.projectRoot,
    model: forced ?? (changesProvider ? ownModel : model),
    fallbackModel: DEFAULT_MODEL,
    effort: lastOf([...sources.own, ...sources.project], "effort"),
    mode: (projectAsks ? undefined : projectMode) ?? ownMode ?? (asksLess(claudeMode) ? undefined : claudeMode),
    shell: ownShell,
    prices: lastOf(sources.own, "prices") ?? {},
    claude: claudeGrants(claude, serversOf("claude"), asksLess(claudeMode) ? claudeMode : undefined, host.claudeDir),
    project: question && {
      ...grants,
      ...question,
      owner: "project",
      shell,
      mode: projectAsks ? projectMode : undefined,
      model: changesProvider && !forced ? model : undefined,
    },
    listedServers,
    files: Arr.dedupeWith(all.map(reportOf), (a, b) => a.path === b.path),
  }
}
