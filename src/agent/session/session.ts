/** An open session: its log, its front ends, its servers, and the queue of its turns. */
import { Deferred, Effect, type Scope, Semaphore } from "effect"
import { LOG_FORMAT, notice, type SessionEvent } from "../../domain/session/events.ts"
import type { Options } from "../../domain/session/options.ts"
import { count } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { EditorTimeouts } from "../../services/editor-timeouts.ts"
import { Flags } from "../../services/flags.ts"
import type { Mcp } from "../../services/mcp.ts"
import { ModelClient } from "../../services/model-client.ts"
import { Redactor } from "../../services/redactor.ts"
import { type SessionLog, SessionStore } from "../../services/session-store.ts"
import type { OpenError, Session, Setup } from "../../services/sessions.ts"
import { Snapshots } from "../../services/snapshots.ts"
import type { AgentServices } from "../../services/tool-runner.ts"
import type { Journal, SessionParts } from "../../services/turn.ts"
import { commandsOf } from "../commands/index.ts"
import { makeTurnQueue } from "../turn/queue.ts"
import { makeSurroundings } from "../turn/turn-config.ts"
import { endLostTurn } from "../turn/turn.ts"
import { makeAudience } from "./front-ends.ts"
import { configure, makeJournal } from "./journal.ts"
import { makeMcpServers } from "./mcp-servers.ts"

/** By then the front end has what it needs to show the session. */
const WARM_UP_AFTER_MS = 250

export interface Opening {
  readonly id: string
  readonly setup: Setup
  /** For a new session, the options that it starts with. */
  readonly fresh: Options | undefined
  /** Keeps the session open until the returned function is called. */
  readonly retain: () => () => void
}

export interface OpenSession extends Session {
  readonly hasRunningJobs: () => boolean
}

/** Brings a log that another process left, however it left it, to a state that turns can go on from. */
const recover = Effect.fnUntraced(function* (journal: Journal, log: SessionLog) {
  const { lost, options } = journal.state()
  if (log.lost !== lost) {
    const told = `${count(log.lost, "record")} of this session's log could not be read and ${log.lost === 1 ? "was" : "were"} skipped as damaged.`
    yield* journal.record([{ _tag: "Recovered", lost: log.lost }, notice("warning", told)])
  }
  yield* endLostTurn(journal)
  if (options.mode === "bypassPermissions") yield* configure(journal, { mode: "default" })
})

export const openSession = Effect.fnUntraced(function* ({
  id,
  setup,
  fresh,
  retain,
}: Opening): Effect.fn.Return<OpenSession, OpenError, AgentServices | Mcp | Scope.Scope | SessionStore | Snapshots> {
  const [disk, store, model] = [yield* Disk, yield* SessionStore, yield* ModelClient]
  const services = yield* Effect.context<AgentServices>()
  const [scope, flags] = [yield* Effect.scope, yield* Flags]
  const log = yield* store.open(id)
  const journal = makeJournal(log, (yield* Redactor).redact)

  // A session stays in its own folder, unless that has been moved away.
  const stored = journal.state().cwd
  const cwd = stored !== undefined && (yield* disk.stat(stored)) ? stored : setup.cwd
  const opened: ReadonlyArray<SessionEvent> = cwd === stored ? [] : [{ _tag: "Opened", format: LOG_FORMAT, cwd }]
  yield* journal.record(fresh ? [...opened, { _tag: "Configured", options: fresh, modeChanged: false }] : opened)
  if (!fresh) yield* recover(journal, log)

  const warned = new Set<string>()
  const parts: SessionParts = {
    id,
    cwd,
    folder: store.folderOf(id),
    scope,
    journal,
    audience: makeAudience((yield* EditorTimeouts).questionMs, journal.report),
    servers: yield* makeMcpServers(cwd),
    camera: yield* (yield* Snapshots).open(store.folderOf(id)),
    jobs: new Map(),
    asking: Semaphore.makeUnsafe(1),
    warnOnce: (text) =>
      Effect.suspend(() => {
        if (warned.has(text)) return Effect.void
        warned.add(text)
        return journal.record([notice("warning", text)])
      }),
  }
  const surroundings = yield* makeSurroundings(parts, fresh?.mode === "bypassPermissions")
  yield* surroundings.addClientSetup(setup)

  if (model.warmUp) yield* Effect.forkScoped(Effect.delay(model.warmUp, WARM_UP_AFTER_MS))

  const ended = yield* Deferred.make<void>()
  yield* Effect.addFinalizer(() => Deferred.succeed(ended, undefined))
  const turns = yield* makeTurnQueue(parts, surroundings, retain)

  return {
    id,
    startedHere: fresh !== undefined,
    journal,
    frontEnds: parts.audience,
    models: Effect.map(model.choices, (listed) => {
      const others = new Set([...journal.state().modelsUsed, ...(flags.model ? [flags.model] : [])])
      return [
        ...listed,
        ...[...others]
          .filter((other) => !listed.some((choice) => choice.id === other))
          .map((other) => ({ id: other, name: other })),
      ]
    }),
    // Settings that have broken since are reported by the next prompt.
    addClientSetup: (next) => Effect.ignore(surroundings.addClientSetup(next)),
    commands: Effect.map(Effect.provideContext(surroundings.library, services), (library) =>
      commandsOf(library, parts.servers.all()),
    ),
    serversStarted: parts.servers.started,
    submit: turns.submit,
    steer: turns.steer,
    cancel: turns.cancel,
    close: Effect.fnUntraced(function* (by) {
      yield* turns.stopAllOf(by)
      if ([...parts.audience.members].every((member) => member.id === by.id)) yield* store.setArchived(id, true)
    }),
    configure: (change) => configure(journal, change),
    ended: Deferred.await(ended),
    hasRunningJobs: () => [...parts.jobs.values()].some((job) => job.isRunning()),
  }
})
