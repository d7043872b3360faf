/** All that one file adds to the settings, and that in words for `doctor`. */
import type { Rules } from "../../domain/permissions/policy.ts"
import type { Mode } from "../../domain/session/options.ts"
import { count } from "../../domain/text.ts"
import type { Host } from "../../services/host.ts"
import type { FileReport, Grants, ListedServer } from "../../services/settings.ts"
import { hooksIn } from "./hooks.ts"
import { directoriesIn, modeIn, rulesIn } from "./permissions.ts"
import { configOf } from "./servers.ts"
import type { Source, Sources, Tell } from "./source.ts"

export interface Contribution extends Grants, Rules {
  readonly source: Source
  readonly mode: Mode | undefined
}

export const asksLess = (mode: Mode | undefined): boolean => mode !== undefined && mode !== "default" && mode !== "plan"

export const NO_GRANTS: Grants = { allow: [], servers: [], directories: [], hooks: [] }

export const restrictionsOf = (source: Source, home: string): Contribution => ({
  ...NO_GRANTS,
  source,
  mode: undefined,
  ask: rulesIn(source, "ask", home),
  deny: rulesIn(source, "deny", home),
})

export const contributionOf = (
  source: Source,
  sources: Sources,
  listed: ReadonlyArray<ListedServer>,
  host: Host["Service"],
  tell: Tell,
): Contribution => ({
  ...restrictionsOf(source, host.home),
  allow: rulesIn(source, "allow", host.home),
  directories: directoriesIn(source, host.home),
  mode: modeIn(source, tell),
  hooks: hooksIn(source, sources, tell),
  servers: listed
    .filter(({ path, switchedOffBy }) => path === source.path && !switchedOffBy)
    .flatMap((server) => configOf(server, source, sources, host, tell)),
})

export const grantsOf = (all: ReadonlyArray<Contribution>): Grants => ({
  allow: all.flatMap(({ allow }) => allow),
  servers: all.flatMap(({ servers }) => servers),
  directories: all.flatMap(({ directories }) => directories),
  hooks: all.flatMap(({ hooks }) => hooks),
})

const PLAIN_KEYS = ["model", "effort", "shell", "credentials", "cacheTtl", "modelSilenceSeconds"] as const

export const reportOf = (given: Contribution): FileReport => {
  const { path, owner, content } = given.source
  const counted = (items: ReadonlyArray<unknown>, noun: string): ReadonlyArray<string> =>
    items.length > 0 ? [count(items.length, noun)] : []
  const mode = given.mode ? [`the mode ${given.mode}`] : []
  return {
    path,
    owner,
    gives: [
      ...counted(given.deny, "deny rule"),
      ...counted(given.ask, "ask rule"),
      ...(asksLess(given.mode) ? [] : mode),
      ...PLAIN_KEYS.flatMap((key) => (content[key] ? [`${key} ${content[key]}`] : [])),
      ...counted(Object.keys(content.providers ?? {}), "provider"),
      ...counted(Object.keys(content.prices ?? {}), "price"),
      ...(content.disableAllHooks ? ["disableAllHooks"] : []),
      ...(content.disabledMcpjsonServers?.length ? ["disabledMcpjsonServers"] : []),
    ],
    grants: [
      ...counted(given.allow, "allow rule"),
      ...counted(given.hooks, "hook"),
      ...given.servers.map(({ name }) => `the server ${name}`),
      ...given.directories.map((folder) => `the folder ${folder}`),
      ...(asksLess(given.mode) ? mode : []),
    ],
  }
}
