/** Runs a session's commands in its sandbox, and tells the user and the model what came of that. */
import { Effect, Scope, Semaphore } from "effect"
import { gitFoldersOf } from "../../agent/permissions/git-folders.ts"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import { dirname } from "../../domain/path.ts"
import type { Placement } from "../../domain/permissions/rules.ts"
import { randomHex } from "../../domain/random.ts"
import type { Confinement, SandboxView } from "../../domain/sandbox/confinement.ts"
import { refusalsIn } from "../../domain/sandbox/refusals.ts"
import { notice } from "../../domain/session/events.ts"
import type { Disk } from "../../services/disk.ts"
import type { Git } from "../../services/git.ts"
import type { Environment, Host } from "../../services/host.ts"
import type { Child, Processes } from "../../services/processes.ts"
import type { Sandbox, SandboxError } from "../../services/sandbox.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import type { Permissions } from "../../services/session/permissions.ts"
import type { Settings } from "../../services/settings.ts"
import type { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { type DomainGate, makeDomainGate } from "./domain-gate.ts"
import { sandboxEnvironment } from "./environment.ts"
import { type GitAccess, gitAccessFor, type RunLine } from "./git-access.ts"
import { placeOf, placesOf } from "./places.ts"
import { type LookForProtections, makeLookForProtections, type Protections } from "./protections.ts"
import { whyReserved } from "./reserved-ports.ts"
import { makeSessionEnclosure } from "./session-enclosure.ts"

export type SandboxServices = CurrentSession | Disk | Git | Host | Journal | Processes | Sandbox | Settings
type InTurn = Conversation | Permissions | SandboxServices | TurnConfig

export interface SandboxedChild extends Child {
  /** What the sandbox has refused it or found since this was last asked. `output` is what it has printed meanwhile. */
  readonly notes: (output: string) => ReadonlyArray<string>
}

export interface SandboxedCommands {
  /** Opens the sandbox, and proves it. */
  readonly ready: Effect.Effect<unknown, SandboxError, SandboxServices | TurnConfig>
  readonly spawn: (
    line: string,
    env: Environment,
    placement: Placement,
    takesInput: boolean,
  ) => Effect.Effect<SandboxedChild, SandboxError, InTurn | Scope.Scope>
}

/** A running command, as the proxy knows it by the user name in its proxy address. */
interface Caller {
  readonly gate: DomainGate
  readonly notes: Set<string>
}

const confinementOf = (view: SandboxView, { places, anchored }: Protections, git: GitAccess): Confinement => ({
  writable: git.writable,
  readOnly: [...places, ...placesOf(view.gitFolders), ...git.readOnly].filter(
    ({ path }) => !git.writable.some((opened) => opened.path === path),
  ),
  hidden: [...view.hidden, ...places.filter(({ protection }) => protection === "unreadable"), ...git.hidden],
  anchored: [...anchored, ...git.readOnly.map(({ path }) => dirname(path))],
})

export const makeSandboxedCommands: Effect.Effect<SandboxedCommands, never, SandboxServices | Scope.Scope> = Effect.gen(
  function* () {
    const journal = yield* Journal
    const session = yield* CurrentSession
    const services = yield* Effect.context<Disk | Host | Settings>()
    const lookForProtections = yield* makeLookForProtections
    const callers = new Map<string, Caller>()
    const flagging = yield* Semaphore.make(1)
    let servers: ReadonlyArray<McpServerConfig> = []

    const tell = (severity: "info" | "warning", text: string): Effect.Effect<void> =>
      Effect.ignore(journal.append([notice(severity, text)]))
    // Some programs drop the proxy's user name. Their connection is taken for the newest command's.
    const callerFor = (name: string | undefined): Caller | undefined =>
      name ? callers.get(name) : [...callers.values()].at(-1)
    const enclose = yield* makeSessionEnclosure({
      admit: (destination) =>
        callerFor(destination.caller)?.gate(destination) ?? Effect.succeed("its command has ended"),
      onRefused: ({ caller, host }, why) => {
        const notes = callerFor(caller)?.notes
        if (notes && notes.size < 10) notes.add(`The sandbox refused a connection to ${host}: ${why}.`)
      },
      whyReserved: (port) => Effect.provideContext(whyReserved(port, servers), services),
      tell: (text) => tell("info", text),
    })

    const ready = Effect.gen(function* () {
      const { folders, settings } = yield* TurnConfig
      servers = settings.servers
      const repositories = (yield* Effect.forEach(folders.roots, (root) => gitFoldersOf(root, folders.roots))).flatMap(
        (one) => one ?? [],
      )
      const gitFolders = [...new Set(repositories.flatMap(({ own, common }) => [common, own]))]
      const opened = yield* enclose({
        ...folders,
        projectRoot: settings.projectRoot,
        gitFolders,
        sessionFolder: session.folder,
      })
      return { ...opened, repositories }
    })

    const warn = (warnings: ReadonlyArray<string>): Effect.Effect<void> =>
      Effect.forEach(warnings, (text) => tell("warning", text), { discard: true })
    const look: LookForProtections = (options) =>
      Effect.tap(lookForProtections(options), ({ warnings }) => warn(warnings))

    const spawn: SandboxedCommands["spawn"] = Effect.fnUntraced(function* (line, given, placement, takesInput) {
      const turn = yield* Effect.context<Permissions | TurnConfig>()
      const { gitNote } = placement
      const { enclosure, view, repositories } = yield* ready
      const protections = yield* look({ afterCommand: callers.size > 0 })

      const name = yield* randomHex(16)
      const caller: Caller = {
        gate: yield* makeDomainGate(line),
        notes: new Set([...protections.warnings, ...(gitNote ? [gitNote] : [])]),
      }
      yield* Effect.acquireRelease(
        Effect.sync(() => callers.set(name, caller)),
        () => Effect.sync(() => callers.delete(name)),
      )

      const git = yield* gitAccessFor({ line, placement, view, repositories, places: protections.places, flagging })
      const confinement = confinementOf(view, protections, git)
      const env = sandboxEnvironment({ ...git.env, PWD: session.cwd, ...given }, view, enclosure, name)
      const cwd = placeOf(session.cwd)?.path ?? session.cwd
      const run: RunLine = (text) => enclosure.spawn({ line: text, cwd, env, confinement })

      const lookAgain = look({ afterCommand: true }).pipe(
        Effect.map(({ warnings }) => warnings),
        Effect.orElseSucceed(() => []),
        Effect.provideContext(turn),
      )
      let hasLooked = false
      // This runs when the command exits, or else once it has been killed.
      const afterwards = yield* Effect.cached(
        Effect.gen(function* () {
          const findings = yield* Effect.tap(git.after(run), warn)
          // Lets `gone` learn first that nothing was left running, which spares it a search of the tree.
          yield* Effect.yieldNow
          hasLooked = true
          for (const note of [...findings, ...(yield* lookAgain)]) caller.notes.add(note)
        }).pipe(Effect.uninterruptible),
      )
      yield* Effect.addFinalizer(() => afterwards)
      yield* git.before(run)
      const child = yield* enclosure.spawn({ line: git.line, cwd, env, confinement, takesInput })
      const unreadable = confinement.hidden.flatMap(({ path, substitute }) => (substitute ? [] : [path]))
      return {
        ...child,
        exit: Effect.tap(child.exit, afterwards),
        gone: Effect.gen(function* () {
          yield* child.gone
          // What the command left running may have made more since the look at its exit.
          const hasLingered = hasLooked
          yield* afterwards
          if (hasLingered) yield* lookAgain
        }),
        notes: (output) => {
          const known = [...caller.notes]
          caller.notes.clear()
          return [
            ...known,
            ...git.notes(output),
            ...(gitNote && output.includes(".git/") ? [] : refusalsIn(output, unreadable)),
          ]
        },
      }
    })

    return { ready, spawn }
  },
)
