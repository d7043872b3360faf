/** Works out, at each prompt, the settings and permissions that its turn runs under. */
import { Effect } from "effect"
import { dirname, join } from "../../domain/path.ts"
import type { Policy } from "../../domain/permissions/policy.ts"
import { parseRule, type Rule } from "../../domain/permissions/rules.ts"
import type { Verdict } from "../../domain/session/events.ts"
import type { SkillCatalog } from "../../domain/skill-catalog.ts"
import { Disk } from "../../services/disk.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { Host } from "../../services/host.ts"
import type { StoreError } from "../../services/session-store.ts"
import type { Setup } from "../../services/sessions.ts"
import { type Configuration, type Grants, Settings, type SettingsError } from "../../services/settings.ts"
import type { SessionParts, Turn } from "../../services/turn.ts"
import { loadSkillCatalog } from "../context/skill-catalog.ts"
import { askForTrust } from "../permissions/trust.ts"

export interface Surroundings {
  /** Takes what a front end brought, and starts the servers that need no question. */
  readonly addClientSetup: (setup: Setup) => Effect.Effect<void, SettingsError>
  /** As of the latest prompt, or read now if there has been none. */
  readonly library: Effect.Effect<SkillCatalog, never, Disk | Host>
  readonly forTurn: (
    prompter: FrontEnd,
  ) => Effect.Effect<
    Pick<Turn["Service"], "settings" | "library" | "policy">,
    SettingsError | StoreError,
    Disk | Host | Settings
  >
}

const NO_GRANTS: Grants = { allow: [], servers: [], directories: [] }

/** `yes` is the process's `--yes`, where that covers the whole session. */
export const makeSurroundings = Effect.fnUntraced(function* (
  session: SessionParts,
  yes: boolean,
): Effect.fn.Return<Surroundings, never, Disk | Host | Settings> {
  const [disk, host, store] = [yield* Disk, yield* Host, yield* Settings]
  /** The user's answers in this session, by what they were asked about. */
  const answers = new Map<string, boolean>()
  let brought: Omit<Setup, "cwd"> = { directories: [], servers: [], warnings: [] }
  let projectRoot = session.cwd
  let latestLibrary: SkillCatalog | undefined
  const readLibrary = Effect.gen(function* () {
    latestLibrary = yield* loadSkillCatalog(session.cwd, projectRoot)
    return latestLibrary
  })

  const resolve = Effect.fnUntraced(function* <E, R>(
    ask: (grants: NonNullable<Configuration["project"]>) => Effect.Effect<boolean | undefined, E, R>,
  ) {
    const loaded = yield* store.load(session.cwd)
    const { project } = loaded
    projectRoot = loaded.projectRoot
    const trusted = project && (yes || (yield* store.isTrusted(project)) || (yield* ask(project)))
    const granted = project && trusted ? project : NO_GRANTS
    const settings: Configuration = {
      ...loaded,
      allow: [...loaded.allow, ...granted.allow],
      directories: [...loaded.directories, ...granted.directories, ...brought.directories],
      // Of two servers with one name, the later wins.
      servers: [...loaded.servers, ...granted.servers, ...brought.servers],
    }
    yield* session.servers.use(settings.servers)
    return settings
  })

  const warnOfServers = Effect.suspend(() =>
    Effect.forEach(session.servers.all(), ({ name, status }) => {
      const { starting, connection, error } = status()
      if (starting)
        return session.warnOnce(`The MCP server "${name}" has not answered yet. Its tools will join when it does.`)
      return connection ? Effect.void : session.warnOnce(`The MCP server "${name}" did not start: ${error}`)
    }),
  )

  const forTurn = Effect.fnUntraced(function* (prompter: FrontEnd) {
    const settings = yield* resolve(
      Effect.fnUntraced(function* (grants) {
        if (prompter.unattended) return true
        const answer = answers.get(grants.digest) ?? (yield* askForTrust(session, prompter, grants))
        answers.set(grants.digest, answer ?? false)
        return answer
      }),
    )
    yield* session.servers.settle
    const library = yield* readLibrary
    yield* Effect.forEach([...settings.warnings, ...brought.warnings, ...library.warnings], session.warnOnce)
    yield* warnOfServers

    const real = (paths: ReadonlyArray<string>): Effect.Effect<Array<string>> => Effect.forEach(paths, disk.realPath)
    const roots = yield* real([session.cwd, ...settings.directories])
    const readable = yield* real([
      join(session.folder, "output"),
      ...library.skills.flatMap(({ path }) => [path, dirname(path)]),
    ])
    const own = yield* real([host.configDir, host.dataDir])
    const policy = (): Policy => {
      const { options, remembered } = session.journal.state()
      const rules = (verdict: Verdict): ReadonlyArray<Rule> => [
        ...settings[verdict],
        ...remembered
          .filter((entry) => entry.verdict === verdict)
          .flatMap(({ rule }) => parseRule(rule, roots[0] ?? "/", host.home) ?? []),
      ]
      const all = { allow: rules("allow"), ask: rules("ask"), deny: rules("deny") }
      return { mode: options.mode, unattended: prompter.unattended, rules: all, roots, readable, own }
    }
    return { settings, library, policy }
  })

  return {
    addClientSetup: (setup) =>
      Effect.suspend(() => {
        // A front end that joins adds to what the first brought, and takes nothing away.
        const names = new Set(brought.servers.map(({ name }) => name))
        brought = {
          directories: [...new Set([...brought.directories, ...setup.directories])],
          servers: [...brought.servers, ...setup.servers.filter(({ name }) => !names.has(name))],
          warnings: [...new Set([...brought.warnings, ...setup.warnings])],
        }
        const isBusy = session.journal.state().turn !== undefined
        return isBusy ? Effect.void : Effect.asVoid(resolve(({ digest }) => Effect.succeed(answers.get(digest))))
      }),
    library: Effect.suspend(() => (latestLibrary ? Effect.succeed(latestLibrary) : readLibrary)),
    forTurn,
  }
})
