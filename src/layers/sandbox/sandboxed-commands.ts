/** Runs a session's commands in its sandbox, and tells the user and the model what came of that. */
import { Effect, Exit, Scope, Semaphore, Stream } from "effect"
import { gitFoldersOf } from "../../agent/permissions/git-folders.ts"
import { makeRunLater } from "../../agent/permissions/run-later.ts"
import type { McpServerConfig } from "../../domain/mcp/servers.ts"
import { basename, dirname, isInside, join } from "../../domain/path.ts"
import type { Placement } from "../../domain/permissions/rules.ts"
import { randomHex } from "../../domain/random.ts"
import type { Confinement } from "../../domain/sandbox/confinement.ts"
import { refusalsIn } from "../../domain/sandbox/refusals.ts"
import { notice } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import type { Disk } from "../../services/disk.ts"
import type { Git } from "../../services/git.ts"
import type { Environment, Host } from "../../services/host.ts"
import { type Child, Processes } from "../../services/processes.ts"
import { type Sandbox, SandboxError } from "../../services/sandbox.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { Permissions } from "../../services/session/permissions.ts"
import type { Settings } from "../../services/settings.ts"
import type { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { attempt } from "./attempt.ts"
import { type DomainGate, makeDomainGate } from "./domain-gate.ts"
import { sandboxEnvironment } from "./environment.ts"
import { GIT_LINE_SETTINGS, guardGit, withProjectPrograms } from "./git-guard.ts"
import { excludesFor, falseChangesIn, skippingHidden } from "./hidden-from-git.ts"
import { placesOf } from "./places.ts"
import { makeFindProtected, type Protected } from "./protected-paths.ts"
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

interface Caller {
  readonly gate: DomainGate
  readonly notes: Set<string>
}

export const makeSandboxedCommands: Effect.Effect<SandboxedCommands, never, SandboxServices | Scope.Scope> = Effect.gen(
  function* () {
    const journal = yield* Journal
    const processes = yield* Processes
    const session = yield* CurrentSession
    const services = yield* Effect.context<Disk | Host | Settings>()
    const runLater = yield* makeRunLater
    const findProtected = makeFindProtected(session.worktree?.project)
    const callers = new Map<string, Caller>()
    /** Held while hidden files are flagged in an index, since one line's end would take off another's flags. */
    const flagging = yield* Semaphore.make(1)
    let servers: ReadonlyArray<McpServerConfig> = []
    /** The protected paths as of the latest look, with their inodes. */
    let seen = new Map<string, number>()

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

    /** With `isSuspect`, a command has run since the last look, and the user is told of what is new. */
    const look = Effect.fnUntraced(function* (isSuspect: boolean) {
      const policy = yield* (yield* Permissions).policy
      const inTree = yield* findProtected(policy)
      yield* runLater.forget
      const repositories = inTree.flatMap(({ path }) => (basename(path) === ".git" ? [path] : []))
      const later = [
        ...(yield* runLater.near([join(session.cwd, "_"), ...repositories])),
        ...(yield* processes.ownFiles),
      ]
      const isInRoots = (path: string): boolean => policy.roots.some((root) => isInside(root, path) && root !== path)
      const linked = placesOf(later.filter(isInRoots)).map((place): Protected => ({ ...place, protection: "guarded" }))
      const all = [...inTree, ...linked]

      const isNew = ({ path, inode }: Protected): boolean => isInRoots(path) && seen.get(path) !== inode
      const made = [
        ...new Set(
          all.filter((one) => isSuspect && one.protection !== "unreadable" && isNew(one)).map(({ path }) => path),
        ),
      ]
      const named = made.filter((path) => !made.some((other) => other !== path && isInside(other, path)))
      seen = new Map(all.map(({ path, inode }) => [path, inode]))
      const note =
        named.length > 0 &&
        `A command created or replaced ${oneLine(named.join(", "), 1000)}. Such files are guarded, since other programs may run what they say outside the sandbox: check them.`
      if (note) yield* tell("warning", note)
      const anchored = [...inTree.filter(({ protection }) => protection !== "guarded"), ...linked].map(({ path }) =>
        dirname(path),
      )
      return { places: all.filter(({ isLink }) => !isLink), anchored, notes: note ? [note] : [] }
    })

    const spawn: SandboxedCommands["spawn"] = Effect.fnUntraced(function* (
      line,
      given,
      { gitFolder, gitNote, isStash },
      takesInput,
    ) {
      const turn = yield* Effect.context<Exclude<InTurn, Conversation>>()
      const { enclosure, view, repositories } = yield* ready
      const { places, anchored, notes: earlier } = yield* look(callers.size > 0)
      const denied = places.filter(({ protection }) => protection === "unreadable")
      // A stash would stop halfway at a change that it cannot take back, so it passes over read-only files too.
      const passedOver = (isStash ? places : denied).map(({ path }) => path).filter((path) => basename(path) !== ".git")

      const repository = gitFolder === undefined ? undefined : yield* gitFoldersOf(gitFolder, view.roots)
      const guard = repository && (yield* attempt(() => guardGit(repository)))
      const excludes = yield* attempt(() =>
        (repository ? [repository] : repositories).flatMap((one) => excludesFor(one, passedOver, view.stateFolder)),
      )
      const isOpened = ({ path }: { readonly path: string }): boolean =>
        guard?.writable.some((one) => one.path === path) ?? false
      const confinement: Confinement = {
        writable: guard?.writable ?? [],
        readOnly: [...places, ...placesOf(view.gitFolders), ...(guard?.readOnly ?? [])].filter(
          (place) => !isOpened(place),
        ),
        hidden: [...view.hidden, ...denied, ...excludes],
        anchored: [...anchored, ...(guard?.readOnly ?? []).map(({ path }) => dirname(path))],
      }

      const name = yield* randomHex(16)
      const caller: Caller = {
        gate: yield* makeDomainGate(line),
        notes: new Set([...earlier, ...(gitNote ? [gitNote] : [])]),
      }
      yield* Effect.acquireRelease(
        Effect.sync(() => callers.set(name, caller)),
        () => Effect.sync(() => callers.delete(name)),
      )
      const env = sandboxEnvironment(
        {
          ...(yield* processes.environment(repository && view.roots)),
          ...(repository && GIT_LINE_SETTINGS),
          PWD: session.cwd,
          ...given,
        },
        view,
        enclosure,
        name,
      )
      const cwd = placesOf([session.cwd])[0]?.path ?? session.cwd
      const run = (text: string, hasInput = false): Effect.Effect<Child, SandboxError, Scope.Scope> =>
        enclosure.spawn({ line: text, cwd, env, confinement, takesInput: hasInput })
      const runAside = Effect.fnUntraced(function* (text: string) {
        const { stdout, exit } = yield* run(text)
        const output = yield* Stream.mkString(Stream.decodeText(stdout))
        const message = `git's index could not be changed: ${oneLine(output, 200)}`
        return (yield* exit).code === 0 ? undefined : yield* new SandboxError({ message })
      }, Effect.scoped)

      const flagScope = yield* Scope.fork(yield* Effect.scope)
      if (repository && passedOver.length > 0)
        yield* Scope.provide(
          Effect.acquireRelease(flagging.take(1), () => flagging.release(1), { interruptible: true }),
          flagScope,
        )
      const skipping = repository && (yield* skippingHidden(repository, passedOver, view.roots))
      if (!skipping) yield* Scope.close(flagScope, Exit.void)
      let hasLooked = false
      // This runs when the command exits, or else once it has been killed.
      const afterwards = yield* Effect.cached(
        Effect.gen(function* () {
          if (skipping) yield* Effect.ignore(runAside(skipping.after))
          yield* Scope.close(flagScope, Exit.void)
          const findings = guard?.check() ?? []
          yield* Effect.forEach(findings, (text) => tell("warning", text))
          // Lets `gone` learn first that nothing was left running, which spares it a search of the tree.
          yield* Effect.yieldNow
          hasLooked = true
          const { notes } = yield* Effect.orElseSucceed(look(true), () => ({ notes: [] }))
          for (const note of [...findings, ...notes]) caller.notes.add(note)
        }).pipe(Effect.provideContext(turn), Effect.uninterruptible),
      )
      yield* Effect.addFinalizer(() => afterwards)
      if (skipping) yield* runAside(skipping.before)
      const child = yield* run(
        repository ? withProjectPrograms(line, env, yield* processes.environment()) : line,
        takesInput,
      )
      const unreadable = confinement.hidden.flatMap(({ path, substitute }) => (substitute ? [] : [path]))
      return {
        ...child,
        exit: Effect.tap(child.exit, afterwards),
        gone: Effect.gen(function* () {
          yield* child.gone
          const hasLingered = hasLooked
          yield* afterwards
          if (hasLingered) yield* Effect.ignore(Effect.provideContext(look(true), turn))
        }),
        notes: (output) => {
          const known = [...caller.notes]
          caller.notes.clear()
          return [
            ...known,
            ...(repository ? [] : falseChangesIn(output, repositories, passedOver)),
            ...(gitNote && output.includes(".git/") ? [] : refusalsIn(output, unreadable)),
          ]
        },
      }
    })

    return { ready, spawn }
  },
)
