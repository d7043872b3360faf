/**
 * Reads the user's settings and a project's. A project's deny and ask rules always hold. What it would grant (servers,
 * allow rules, folders, a shell, a provider) is kept apart with a digest, so that trust covers exactly what the user was shown.
 */
import { Effect, Layer, Result, type Schema } from "effect"
import { readUserText } from "../agent/context/user-text.ts"
import { digest } from "../domain/digest.ts"
import { isSwitchedOff, type McpServerConfig, parseServer } from "../domain/mcp.ts"
import { routeOf } from "../domain/model/provider.ts"
import { absolute, ancestors, isInside, join, resolve } from "../domain/path.ts"
import { namesKnownTool, parseRule, type Rule } from "../domain/permissions/rules.ts"
import { spell } from "../domain/permissions/words.ts"
import type { Verdict } from "../domain/session/events.ts"
import { Mode } from "../domain/session/options.ts"
import {
  expandVariables,
  McpFile,
  parseConfig,
  PermissionsFile,
  ProjectFile,
  type SettingsFile,
  UserFile,
} from "../domain/settings.ts"
import { inert } from "../domain/text.ts"
import { Disk } from "../services/disk.ts"
import { Host } from "../services/host.ts"
import { type Configuration, type Grants, type ProjectGrants, Settings, SettingsError } from "../services/settings.ts"
import { builtInTools } from "../tools/index.ts"
import { DEFAULT_MODEL, providersOf } from "./model/providers.ts"
import { makeSavedAnswers } from "./saved-answers.ts"

interface Source {
  readonly path: string
  /** Where its relative paths start. */
  readonly base: string
  readonly content: SettingsFile
}

const NO_FILE: SettingsFile = {}

const entriesIn = ({ content }: Source): ReadonlyArray<readonly [string, unknown]> =>
  Object.entries({ ...content.servers, ...content.mcpServers }).filter(([, entry]) => !isSwitchedOff(entry))

const variablesIn = (value: string): string =>
  Array.from(value.matchAll(/\$\{[^}:]*/g), ([opening]) => `${opening}}`).join(" ")

/** A project's server as it is written, so that `${VAR}` shows its name and never its value. */
const describeServer = (name: string, entry: unknown): ReadonlyArray<string> =>
  Result.match(parseServer(name, entry), {
    onFailure: () => [],
    onSuccess: (server) => {
      const [what, extra] =
        server.type === "stdio"
          ? [`Run ${spell([server.command, ...server.args])}${server.cwd ? ` in ${server.cwd}` : ""}`, server.env]
          : [`Connect to ${server.url}`, { ...server.headers, ...server.oauth }]
      const names = Object.entries(extra).flatMap(([key, value]) =>
        value === undefined ? [] : `${key}=${variablesIn(String(value)) || "…"}`,
      )
      return [`${what}${names.length > 0 ? ` with ${names.join(", ")}` : ""} (MCP server ${JSON.stringify(name)})`]
    },
  })

const make = Effect.gen(function* () {
  const disk = yield* Disk
  const host = yield* Host
  const { ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN } = host.env
  const withKeys = { ...host.publicEnv, ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN }
  const saved = yield* makeSavedAnswers
  const trustPath = (grants: ProjectGrants): string => join(host.dataDir, "trusted", grants.digest)

  /** The user's file is asked for several times in each step, and parsed again only when its text has changed. */
  let known: { readonly text: string | undefined; readonly content: SettingsFile } | undefined
  const userPath = join(host.configDir, "settings.json")

  const readFile = Effect.fnUntraced(function* (path: string, schema: Schema.Decoder<SettingsFile>) {
    if (!(yield* disk.stat(path))) return NO_FILE
    const text = yield* readUserText(path).pipe(
      Effect.provideService(Disk, disk),
      Effect.mapError(({ message }) => new SettingsError({ message })),
    )
    if (path === userPath && known && known.text === text) return known.content
    const parsed = text === undefined ? Result.fail("line 1: it is not a text file") : parseConfig(schema, text)
    if (Result.isFailure(parsed)) return yield* new SettingsError({ message: `${path}, ${parsed.failure}.` })
    if (path === userPath) known = { text, content: parsed.success }
    return parsed.success
  })
  const user = readFile(userPath, UserFile)

  let latest = { file: NO_FILE, providers: providersOf({}, host.env) }
  const providers = Effect.map(user, (file) => {
    if (file !== latest.file) latest = { file, providers: providersOf(file.providers ?? {}, host.env) }
    return latest.providers
  })
  /** A step asks a dozen times. No word of a change can arrive within one round of the event loop. */
  let isCurrent = false
  const current = Effect.suspend(() => {
    if (isCurrent) return Effect.succeed(latest)
    isCurrent = true
    setImmediate(() => (isCurrent = false))
    return Effect.map(Effect.ignore(providers), () => latest)
  })

  /** A repository of dotfiles holds the whole home folder, and is not the project of each folder in it. */
  const findProject = Effect.fnUntraced(function* (cwd: string) {
    const [top = cwd] = yield* Effect.filter(ancestors(cwd), (folder) =>
      Effect.map(disk.stat(join(folder, ".git")), Boolean),
    )
    const holdsHome = top !== cwd && isInside(yield* disk.realPath(top), yield* disk.realPath(host.home))
    return { top, projectRoot: holdsHome ? cwd : top }
  })

  const load = Effect.fnUntraced(function* (cwd: string): Effect.fn.Return<Configuration, SettingsError> {
    const warnings: Array<string> = []
    const { top, projectRoot } = yield* findProject(cwd)
    const own: Source = { path: userPath, base: yield* disk.realPath(cwd), content: yield* user }
    const sourcesIn = Effect.fnUntraced(function* (folder: string) {
      const base = yield* disk.realPath(folder)
      const read = (name: string, schema: Schema.Decoder<SettingsFile>): Effect.Effect<Array<Source>, SettingsError> =>
        Effect.map(readFile(join(folder, name), schema), (content) => [{ path: join(folder, name), base, content }])
      return [
        ...(yield* read(".claude/settings.json", PermissionsFile)),
        ...(yield* read(".claude/settings.local.json", PermissionsFile)),
        // A broken `.mcp.json` is only a warning: it holds no deny rules, so a session is safe without it.
        ...(yield* Effect.catch(read(".mcp.json", McpFile), ({ message }) => {
          warnings.push(`No server was started from ${message}`)
          return Effect.succeed([])
        })),
        ...(yield* read(".tandem/settings.json", ProjectFile)),
      ]
    })
    const project = (yield* Effect.forEach(new Set([projectRoot, cwd]), sourcesIn)).flat()
    // A repository that is not the project can still restrict it.
    const above = top === projectRoot ? [] : yield* sourcesIn(top)

    const rulesIn = (sources: ReadonlyArray<Source>, verdict: Verdict): ReadonlyArray<Rule> =>
      sources.flatMap(({ path, base, content }) =>
        (content.permissions?.[verdict] ?? []).flatMap((text) => {
          // A command pasted from a web page may have no-break spaces between its words.
          const rule = parseRule(/^\s*bash/i.test(text) ? text.replaceAll("\u00a0", " ") : text, base, host.home)
          if (verdict !== "allow" && !(rule && namesKnownTool(rule, Object.keys(builtInTools)))) {
            warnings.push(
              `The ${verdict} rule ${JSON.stringify(text)} in ${path} matches no built-in tool or form, so it may not apply.`,
            )
          }
          return rule ?? []
        }),
      )
    const serversIn = (source: Source): ReadonlyArray<McpServerConfig> =>
      entriesIn(source).flatMap(([name, entry]) => {
        const unset: Array<string> = []
        // Only a server's `env` may ask for one of Anthropic's keys.
        const server = parseServer(name, entry, (value, isEnv) =>
          expandVariables(value.replace(/^~\//, "${HOME}/"), isEnv ? withKeys : host.publicEnv, (variable) =>
            unset.push(variable),
          ),
        )
        if (Result.isSuccess(server) && unset.length === 0) {
          const config = server.success
          return [config.type === "stdio" ? { ...config, cwd: resolve(source.base, config.cwd ?? ".") } : config]
        }
        const why = Result.isFailure(server) ? server.failure : `the variable ${unset.join(", ")} is not set`
        warnings.push(`The MCP server "${name}" in ${source.path} was not started: ${why}.`)
        return []
      })
    const grantsIn = (sources: ReadonlyArray<Source>): Grants => ({
      allow: rulesIn(sources, "allow"),
      servers: sources.flatMap(serversIn),
      directories: sources.flatMap(({ base, content }) =>
        (content.permissions?.additionalDirectories ?? []).map((folder) => absolute(folder, base, host.home)),
      ),
    })

    const ownShell = own.content.shell ?? "builtin"
    const shell = project.findLast(({ content }) => content.shell)?.content.shell ?? ownShell
    for (const { path, content } of project) {
      if (content.providers) warnings.push(`The providers in ${path} are not used: only ${userPath} can define one.`)
    }
    const ownModel = own.content.model || undefined
    const model = project.findLast(({ content }) => content.model)?.content.model || ownModel
    const available = yield* providers
    const { provider } = routeOf(model ?? "", available)
    const changesProvider = provider !== routeOf(ownModel ?? "", available).provider
    const modeIn = (source: Source): ReadonlyArray<Mode> => {
      const given = source.content.permissions?.defaultMode
      const mode = Mode.literals.find((known) => known === given)
      if (mode && (mode !== "bypassPermissions" || source === own)) return [mode]
      const why = mode ? "a project cannot choose it" : `the modes are ${Mode.literals.join(", ")}`
      if (given) warnings.push(`The defaultMode ${JSON.stringify(given)} in ${source.path} is not used: ${why}.`)
      return []
    }
    const [ownMode] = modeIn(own)
    const mode = project.flatMap(modeIn).at(-1) ?? ownMode
    const asksLess = mode !== ownMode && mode !== "default" && mode !== "plan"
    const forced = host.env.ANTHROPIC_MODEL || undefined
    const grants = {
      ...grantsIn(project),
      shell,
      mode: asksLess ? mode : undefined,
      model: changesProvider && !forced ? model : undefined,
    }
    const entries = project.flatMap(entriesIn)
    const lines = [
      ...entries.flatMap(([name, entry]) => describeServer(name, entry)),
      ...grants.allow.map((rule) => `Allow ${rule.source} without asking`),
      ...grants.directories.map((folder) => `Work in ${folder}`),
      ...(shell === ownShell ? [] : [`Run commands in the ${shell} shell`]),
      ...(asksLess ? [`Start sessions in the ${mode} mode`] : []),
      ...(changesProvider ? [`Send the conversation to ${provider.name}, for the model ${model}`] : []),
    ]
    const all = [own, ...project]
    const last = <Key extends keyof SettingsFile>(key: Key): NonNullable<SettingsFile[Key]> | undefined =>
      all.map(({ content }) => content[key] ?? undefined).findLast((value) => value !== undefined)
    return {
      ...grantsIn([own]),
      ask: rulesIn([...all, ...above], "ask"),
      deny: rulesIn([...all, ...above], "deny"),
      projectRoot,
      model: forced ?? (changesProvider ? ownModel : model),
      fallbackModel: DEFAULT_MODEL,
      effort: last("effort"),
      mode: asksLess ? ownMode : mode,
      saved: yield* saved.read(projectRoot),
      shell: ownShell,
      prices: last("prices") ?? {},
      project:
        lines.length === 0
          ? undefined
          : {
              ...grants,
              summary: lines.map((line) => `- ${inert(line).replaceAll("\n", " ")}`).join("\n"),
              digest: digest(JSON.stringify([own.base, entries, lines])),
            },
      warnings,
    }
  })

  return Settings.of({
    user,
    providers,
    latestUser: Effect.map(current, ({ file }) => file),
    latestProviders: Effect.map(current, ({ providers }) => providers),
    load,
    changeSaved: saved.change,
    isTrusted: (grants) => Effect.map(disk.stat(trustPath(grants)), Boolean),
    trust: (grants) => disk.writePrivate(trustPath(grants), ""),
  })
})

export const settingsFiles: Layer.Layer<Settings, never, Disk | Host> = Layer.effect(Settings, make)
