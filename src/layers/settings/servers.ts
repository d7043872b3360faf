/** The MCP servers of the settings files: which are switched off, what their variables stand for, and how they are shown. */
import { Result } from "effect"
import { isSwitchedOff, type McpServerConfig, parseServer } from "../../domain/mcp/servers.ts"
import { basename, resolve } from "../../domain/path.ts"
import { spell } from "../../domain/shell/words.ts"
import type { Environment, Host } from "../../services/host.ts"
import type { ListedServer } from "../../services/settings.ts"
import type { Source, Sources, Tell } from "./source.ts"

export const entriesIn = ({ content }: Source): ReadonlyArray<readonly [string, unknown]> =>
  Object.entries({ ...content.servers, ...content.mcpServers })

/** Switching a server off only restricts, so it needs no trust. */
export const listServers = (sources: ReadonlyArray<Source>): ReadonlyArray<ListedServer> =>
  sources.flatMap((source, index) =>
    entriesIn(source).map(([name, entry]) => {
      const { path, owner } = source
      const later = sources
        .slice(index)
        .find((file) => entriesIn(file).some(([other, given]) => other === name && isSwitchedOff(given)))
      const listing =
        basename(path) === ".mcp.json"
          ? sources.find(({ content }) => content.disabledMcpjsonServers?.includes(name))
          : undefined
      const switchedOffBy = source.switchedOff?.includes(name) ? path : (later ?? listing)?.path
      return { name, entry, path, owner, switchedOffBy }
    }),
  )

/** `${NAME}`, `${env:NAME}` and `${NAME:-default}`, and VS Code's `${/}` and `${input:id}`. A shell's other forms stay. */
const VARIABLE = /\$\{(?:env:)?(\w+|\/|(?:input|config|command|workspaceFolder):[\w.][^}]*)(?::-([^}]*))?\}/g

/** The variables that Claude Code and editors give. A server of the user's own belongs to each project in turn. */
const foldersFor = (source: Source, { projectRoot, cwd }: Sources, home: string): Environment => {
  const folder = source.owner === "project" ? source.base : projectRoot
  return {
    CLAUDE_PROJECT_DIR: folder,
    workspaceFolder: folder,
    workspaceRoot: folder,
    workspaceFolderBasename: basename(folder),
    cwd,
    PWD: cwd,
    userHome: home,
    pathSeparator: "/",
    "/": "/",
  }
}

/** The server as it is to be started, unless its entry cannot be used. */
export const configOf = (
  { name, entry }: ListedServer,
  source: Source,
  sources: Sources,
  host: Host["Service"],
  tell: Tell,
): ReadonlyArray<McpServerConfig> => {
  const folders = foldersFor(source, sources, host.home)
  const { ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN } = host.env
  const unset: Array<string> = []
  const server = parseServer(name, entry, (text, isEnv) =>
    text.replace(/^~\//, "${HOME}/").replace(VARIABLE, (_, variable: string, fallback: string | undefined) => {
      // Only a server's `env` may ask for one of Anthropic's keys.
      const scopes: Array<Environment> = [
        folders,
        isEnv ? { ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN } : {},
        host.publicEnv,
      ]
      const value = scopes.find((scope) => Object.hasOwn(scope, variable))?.[variable]
      if (value === undefined && fallback === undefined) unset.push(variable)
      return value || (fallback ?? "")
    }),
  )
  if (Result.isFailure(server) || unset.length > 0) {
    const why = Result.isFailure(server) ? server.failure : `the variable ${unset.join(", ")} is not set`
    tell("fault", `The MCP server "${name}" in ${source.path} was not started: ${why}.`)
    return []
  }
  const config = server.success
  if (config.type !== "stdio") return [config]
  const env = { CLAUDE_PROJECT_DIR: folders.CLAUDE_PROJECT_DIR ?? source.base, ...config.env }
  return [{ ...config, env, cwd: resolve(source.base, config.cwd ?? ".") }]
}

const variablesIn = (value: string): string =>
  Array.from(value.matchAll(/\$\{[^}:]*/g), ([opening]) => `${opening}}`).join(" ")

const inFull = (server: McpServerConfig): string => {
  const [what, extra] =
    server.type === "stdio"
      ? [`Run ${spell([server.command, ...server.args])}${server.cwd ? ` in ${server.cwd}` : ""}`, server.env]
      : [`Connect to ${server.url}`, { ...server.headers, ...server.oauth }]
  const names = Object.entries(extra).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${variablesIn(String(value)) || "…"}`,
  )
  return `${what}${names.length > 0 ? ` with ${names.join(", ")}` : ""}`
}

const inShort = (server: McpServerConfig): string =>
  server.type === "stdio"
    ? `Run ${spell([server.command])}${server.args.length > 0 ? " …" : ""}`
    : `Connect to ${URL.parse(server.url)?.host ?? "its address"}`

/**
 * A project's server as it is written, so that `${VAR}` shows its name and never its value. Of the user's own, only the
 * program or the host, since people put keys in its arguments and its address.
 */
export const describeServer = ({ name, entry, owner }: ListedServer): ReadonlyArray<string> =>
  Result.match(parseServer(name, entry), {
    onFailure: () => [],
    onSuccess: (server) => [`${(owner === "project" ? inFull : inShort)(server)} (MCP server ${JSON.stringify(name)})`],
  })
