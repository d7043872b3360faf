/** A session's settings: the files' own, what its front ends brought, and what trusted files grant. */
import { Context, Effect, Layer } from "effect"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import { inWorktree } from "../../domain/worktree.ts"
import type { FrontEnd } from "../../services/front-end.ts"
import { withGrants } from "../../services/grants.ts"
import { StoreError } from "../../services/session-store.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { McpServers } from "../../services/session/mcp-servers.ts"
import type { Setup } from "../../services/sessions.ts"
import { type Configuration, type GrantsOnTrust, Settings, SettingsError } from "../../services/settings.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { restartsNeedAsking } from "../permissions/restarts.ts"
import { Trust } from "../permissions/trust.ts"
import { takeTrustedMode } from "./starting-options.ts"

export class SessionSettings extends Context.Service<
  SessionSettings,
  {
    /** Takes what a front end brought, and starts the servers that need no question. */
    readonly addClientSetup: (setup: Setup) => Effect.Effect<void, SettingsError>
    /** Reads the files afresh for a turn, asks for trust if it must, and starts the servers. */
    readonly reload: (prompter: FrontEnd) => Effect.Effect<Configuration, SettingsError | StoreError, Conversation>
    /** As of the latest reading of the files. */
    readonly projectRoot: () => string
  }
>()("tandem/SessionSettings") {}

type ClientSetup = Omit<Setup, "cwd" | "from">

/** A front end that joins adds to what the first brought, and takes nothing away. */
const merge = (first: ClientSetup, next: ClientSetup): ClientSetup => ({
  directories: [...new Set([...first.directories, ...next.directories])],
  servers: [...first.servers, ...next.servers.filter(({ name }) => !first.servers.some((one) => one.name === name))],
  warnings: [...new Set([...first.warnings, ...next.warnings])],
})

const make = Effect.gen(function* () {
  const { cwd, worktree } = yield* CurrentSession
  const journal = yield* Journal
  const servers = yield* McpServers
  const files = yield* Settings
  const trust = yield* Trust
  const setups = new Map<string, ClientSetup>()
  let projectRoot = cwd

  const isAuto = (): boolean => journal.state().options.mode === "auto"
  let first: Configuration | undefined

  /** A program that is not running yet would start from files that commands may have changed unasked. */
  const isNewProgram = (config: McpServerConfig): boolean =>
    config.type === "stdio" && !servers.all().some(({ name }) => name === config.name)

  const load = Effect.fnUntraced(function* <E, R>(
    isTrusted: (grants: GrantsOnTrust) => Effect.Effect<boolean, E, R>,
    mayRestart: (held: ReadonlyArray<McpServerConfig>) => Effect.Effect<boolean, E, R>,
  ) {
    const loaded = yield* files.load(cwd)
    projectRoot = loaded.projectRoot
    // A command that makes a repository of the session's folder must not shed the rules of the one above it.
    const earlier = isAuto() && first && first.projectRoot !== projectRoot ? first : undefined
    first = earlier ?? loaded
    const { settings: granted, project } = yield* withGrants(loaded, isTrusted)
    const held = project && restartsNeedAsking(journal) ? project.servers.filter(isNewProgram) : []
    const withheld = held.length > 0 && !(yield* mayRestart(held)) ? held : []
    const brought = [...setups.values()].reduce(merge, { directories: [], servers: [], warnings: [] })
    const settings: Configuration = {
      ...granted,
      deny: [...loaded.deny, ...(earlier?.deny ?? [])],
      ask: [...loaded.ask, ...(earlier?.ask ?? [])],
      // No part of the user's tree becomes a root of a session in a worktree.
      directories: [...granted.directories, ...brought.directories].map((folder) => inWorktree(folder, worktree)),
      servers: [...granted.servers.filter((server) => !withheld.includes(server)), ...brought.servers],
      warnings: [...loaded.warnings, ...brought.warnings],
    }
    yield* servers.replace(settings.servers, settings.directories)
    return settings
  })

  return SessionSettings.of({
    addClientSetup: Effect.fnUntraced(function* (setup) {
      setups.set(setup.from, setup)
      // A running turn keeps the servers that it started with.
      if (journal.state().turn === undefined) yield* load(trust.isGiven, () => Effect.succeed(false))
    }),
    reload: (prompter) =>
      load(
        (grants) => trust.obtain(grants, prompter),
        (held) => trust.confirmRestart(held, prompter),
      ).pipe(
        Effect.tap(({ mode, project, claude }) =>
          mode && (mode === project?.mode || mode === claude?.mode)
            ? Effect.provideService(takeTrustedMode(mode), Journal, journal)
            : Effect.void,
        ),
      ),
    projectRoot: () => projectRoot,
  })
})

export const sessionSettings: Layer.Layer<
  SessionSettings,
  never,
  CurrentSession | Journal | McpServers | Settings | Trust
> = Layer.effect(SessionSettings, make)
