/** An open session: its log, its front ends, its servers, and the queue of its turns. */
import { Deferred, Effect, Exit, Fiber, type Scope, Semaphore } from "effect"
import type { Prompt } from "../domain/prompt.ts"
import { LOG_FORMAT, notice, type SessionEvent, type StopReason } from "../domain/session/events.ts"
import type { Options } from "../domain/session/options.ts"
import { count } from "../domain/text.ts"
import { Credentials } from "../services/credentials.ts"
import { Disk } from "../services/disk.ts"
import { Flags } from "../services/flags.ts"
import type { FrontEnd } from "../services/front-end.ts"
import { Host } from "../services/host.ts"
import type { Mcp } from "../services/mcp.ts"
import { ModelClient } from "../services/model-client.ts"
import { type SessionLog, SessionStore } from "../services/session-store.ts"
import type { OpenError, Session, Setup, SubmittedTurn, TurnError } from "../services/sessions.ts"
import { Snapshots } from "../services/snapshots.ts"
import type { AgentServices } from "../services/tool-runner.ts"
import type { Journal, SessionParts } from "../services/turn.ts"
import { makeAudience } from "./audience.ts"
import { commandsOf } from "./commands/index.ts"
import { configure, makeJournal } from "./journal.ts"
import { makeMcpServers } from "./mcp-servers.ts"
import { makeInbox } from "./steering.ts"
import { makeSurroundings } from "./surroundings.ts"
import { endLostTurn, runTurn, stopOf } from "./turn.ts"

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
  const [disk, host, store, model] = [yield* Disk, yield* Host, yield* SessionStore, yield* ModelClient]
  const services = yield* Effect.context<AgentServices>()
  const [scope, flags] = [yield* Effect.scope, yield* Flags]
  const log = yield* store.open(id)
  const journal = makeJournal(log, (yield* Credentials).redact)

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
    audience: makeAudience(host.questionTimeoutMs, journal.report),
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
  yield* surroundings.equip(setup)

  if (model.warmUp) yield* Effect.forkScoped(Effect.delay(model.warmUp, WARM_UP_AFTER_MS))

  const inbox = makeInbox(journal)
  const ended = yield* Deferred.make<void>()
  yield* Effect.addFinalizer(() => Deferred.succeed(ended, undefined))
  /** In order: the first runs, and each of the others waits for all before it. */
  const queue = new Map<Fiber.Fiber<StopReason, TurnError>, FrontEnd>()
  const turnsOf = (from: FrontEnd): Array<Fiber.Fiber<StopReason, TurnError>> =>
    [...queue].flatMap(([fiber, prompter]) => (prompter.id === from.id ? [fiber] : []))
  const stop = (turns: ReadonlyArray<Fiber.Fiber<unknown, unknown>>): Effect.Effect<void> =>
    Effect.sync(() => turns.toReversed().forEach((fiber) => fiber.interruptUnsafe()))

  const sayHolderLeft = Effect.ignore(
    journal.record([notice("warning", "The turn was interrupted: its session or the process behind it is closing.")]),
  )

  const submit = (prompt: Prompt, from: FrontEnd): Effect.Effect<SubmittedTurn> =>
    Effect.sync(() => {
      const queued = Effect.andThen(
        Fiber.awaitAll([...queue.keys()]),
        runTurn(parts, surroundings, inbox, prompt, from),
      )
      const release = retain()
      const fiber = Effect.runForkWith(services)(Effect.andThen(Effect.yieldNow, queued))
      queue.set(fiber, from)
      fiber.addObserver(() => {
        queue.delete(fiber)
        release()
      })
      return {
        result: Effect.flatMap(Fiber.await(fiber), (exit) =>
          stopOf(exit) === "cancelled" ? Exit.succeed("cancelled") : exit,
        ),
        cancel: stop([fiber]),
        abandon: Effect.suspend(() =>
          Effect.andThen(parts.audience.members.size > 1 ? sayHolderLeft : Effect.void, stop([fiber])),
        ),
      }
    })
  yield* Effect.addFinalizer(() =>
    Effect.andThen(queue.size > 0 ? sayHolderLeft : Effect.void, Fiber.interruptAll([...queue.keys()].toReversed())),
  )

  return {
    id,
    startedHere: fresh !== undefined,
    journal,
    audience: parts.audience,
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
    equip: (next) => Effect.ignore(surroundings.equip(next)),
    commands: Effect.map(Effect.provideContext(surroundings.library, services), (library) =>
      commandsOf(library, parts.servers.all()),
    ),
    serversStarted: parts.servers.started,
    submit,
    steer: Effect.fnUntraced(function* (prompt, from) {
      while (!(yield* inbox.post(prompt, from))) {
        const [turn] = queue.keys()
        if (turn === undefined) return false
        // A turn is just starting or just ending.
        yield* Effect.timeoutOption(Fiber.await(turn), 1)
      }
      return true
    }),
    cancel: (by) =>
      Effect.suspend(() => {
        const [running] = queue.keys()
        return stop(running ? [running, ...turnsOf(by)] : [])
      }),
    close: Effect.fnUntraced(function* (by) {
      yield* Fiber.interruptAll(turnsOf(by).toReversed())
      if ([...parts.audience.members].every((member) => member.id === by.id)) yield* store.setArchived(id, true)
    }),
    configure: (change) => configure(journal, change),
    ended: Deferred.await(ended),
    hasRunningJobs: () => [...parts.jobs.values()].some((job) => job.isRunning()),
  }
})
