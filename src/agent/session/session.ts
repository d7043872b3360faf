/** An open session as its front ends see it, over the services that were built for it. */
import { Context, Deferred, Effect, Equal, type Scope } from "effect"
import { Flags } from "../../services/flags.ts"
import { ModelClient } from "../../services/model-client.ts"
import { Redactor } from "../../services/redactor.ts"
import { SessionStore, type StoreError } from "../../services/session-store.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Forks } from "../../services/session/forks.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import { Jobs } from "../../services/session/jobs.ts"
import { Journal } from "../../services/session/journal.ts"
import { McpServers } from "../../services/session/mcp-servers.ts"
import type { OpenError, Session, Setup } from "../../services/sessions.ts"
import { makeTurnQueue } from "../turn/queue.ts"
import type { TurnRequirements } from "../turn/turn.ts"
import { configure } from "./configure.ts"
import { recover } from "./recovery.ts"
import { SessionSettings } from "./session-settings.ts"
import { Skills } from "./skills.ts"
import { type StartingOptions, startingOptions } from "./starting-options.ts"

/** By then the front end has what it needs to show the session. */
const WARM_UP_AFTER_MS = 250

/** A session opens without these, which are half of the agent. */
const turnCode = Effect.promise(() => import("../turn/turn.ts"))
const commandCode = Effect.promise(() => import("../commands/index.ts"))

export interface Opening {
  readonly id: string
  readonly setup: Setup
  /** For a new session, the options that it starts with. */
  readonly fresh: StartingOptions | undefined
  /** Keeps the session open until the returned function is called. */
  readonly retain: () => () => void
}

export interface OpenSession extends Session {
  readonly fork: Forks["Service"]["make"]
  readonly hasRunningJobs: () => boolean
  /** `status` is how they ended, for the model. */
  readonly stopJobs: (status: string) => Effect.Effect<void>
}

/** The models to offer: the provider's, and those that were named by a flag or used in this session. */
const modelChoices = Effect.gen(function* () {
  const listed = yield* (yield* ModelClient).choices
  const { model } = yield* Flags
  const others = new Set([...(yield* Journal).state().modelsUsed, ...(model ? [model] : [])])
  const unlisted = [...others].filter((other) => !listed.some(({ id }) => id === other))
  return [...listed, ...unlisted.map((id) => ({ id, name: id }))]
})

const namesProvider = Effect.fnUntraced(function* (model: string) {
  const provider = yield* (yield* ModelClient).providerOf?.(model) ?? Effect.undefined
  return provider !== undefined && model.startsWith(`${provider}/`) && !model.endsWith("/")
})

export const recordTitle = (journal: Journal["Service"], title: string): Effect.Effect<void, StoreError> =>
  Effect.andThen(journal.append([{ _tag: "Titled", title }]), journal.sync)

/** `services` is what the session's turns run with, on top of what their prompters have. */
export const openSession = Effect.fnUntraced(function* (
  { id, setup, fresh, retain }: Opening,
  services: Context.Context<TurnRequirements>,
): Effect.fn.Return<Omit<OpenSession, "changes" | "files">, OpenError, Scope.Scope | SessionStore | TurnRequirements> {
  const frontEnds = yield* FrontEnds
  const jobs = yield* Jobs
  const journal = yield* Journal
  const model = yield* ModelClient
  const servers = yield* McpServers
  const settings = yield* SessionSettings
  const skills = yield* Skills
  const store = yield* SessionStore

  const from = journal.events.length
  if (!fresh) yield* recover
  // The record of an older session's options may be damaged.
  if (journal.state().options.model === "") {
    const options = fresh?.options ?? { ...(yield* startingOptions(setup.cwd)).options, mode: "default" }
    const provisional = fresh?.provisional || undefined
    yield* journal.append([{ _tag: "Configured", options, modeChanged: false, provisional }])
  }
  const recovery = { from, to: journal.events.length }
  const takeSystemPrompt = ({ systemPrompt }: Setup): Effect.Effect<void, StoreError> =>
    systemPrompt && !Equal.equals(systemPrompt, journal.state().clientPrompt)
      ? journal.append([{ _tag: "Instructed", ...systemPrompt }])
      : Effect.void
  yield* takeSystemPrompt(setup)
  yield* settings.addClientSetup(setup)
  if (model.warmUp) yield* Effect.forkScoped(Effect.delay(model.warmUp, WARM_UP_AFTER_MS))

  const ended = yield* Deferred.make<void>()
  yield* Effect.addFinalizer(() => Deferred.succeed(ended, undefined))
  const turns = yield* makeTurnQueue(
    (request) => Effect.flatMap(turnCode, ({ runTurn }) => Effect.provideContext(runTurn(request), services)),
    retain,
  )

  return {
    id,
    startedHere: fresh !== undefined,
    worktree: (yield* CurrentSession).worktree,
    journal,
    recovery,
    redact: Context.get(services, Redactor).redact,
    frontEnds,
    models: Effect.provideContext(modelChoices, services),
    namesProvider: (name) => Effect.provideService(namesProvider(name), ModelClient, model),
    // Settings that have broken since are reported by the next prompt.
    addClientSetup: (next) => Effect.andThen(takeSystemPrompt(next), Effect.ignore(settings.addClientSetup(next))),
    commands: Effect.zipWith(commandCode, skills.latest, ({ commandsOf }, catalog) =>
      commandsOf(catalog, servers.all()),
    ),
    serversStarted: servers.started,
    submit: turns.submit,
    steer: turns.steer,
    queued: turns.queued,
    cancel: turns.cancel,
    close: Effect.fnUntraced(function* (by) {
      yield* turns.stopAllOf(by)
      if (frontEnds.members().every((member) => member.id === by.id)) yield* store.setArchived(id, true)
    }),
    configure: (change) => Effect.provideService(configure(change), Journal, journal),
    setTitle: (title) => recordTitle(journal, title),
    ended: Deferred.await(ended),
    fork: (yield* Forks).make,
    hasRunningJobs: () => jobs.running().length > 0,
    stopJobs: jobs.stopAll,
  }
})
