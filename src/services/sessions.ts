import { Context, type Effect, type Scope, type Stream } from "effect"
import type { CommandInfo } from "../domain/catalog/skill-catalog.ts"
import type { McpServerConfig } from "../domain/mcp/servers.ts"
import type { Prompt } from "../domain/prompt.ts"
import type { ClientPrompt, StopReason, Stamps } from "../domain/session/events.ts"
import type { ForkOptions } from "../domain/session/fork.ts"
import type { ModelChoice, Options } from "../domain/session/options.ts"
import type { ChangeList, DiffDetails } from "../domain/undo/change-list.ts"
import type { Worktree } from "../domain/worktree.ts"
import type { FrontEnd } from "./front-end.ts"
import type { ModelError } from "./model-client.ts"
import type { HeldElsewhere } from "./session-locks.ts"
import type { ListQuery, SessionChange, SessionEntry, SessionError, SessionPage, StoreError } from "./session-store.ts"
import { FrontEnds } from "./session/front-ends.ts"
import { Journal } from "./session/journal.ts"
import type { SettingsError } from "./settings.ts"

export type TurnError = ModelError | SettingsError | StoreError
export type OpenError = SessionError | SettingsError | StoreError

/** What a front end brings to a session. */
export interface Setup {
  /** The id of the front end. Its lists replace those that it brought before, and add to those of others. */
  readonly from: string
  readonly cwd: string
  /** For a new session, the name of the worktree that it is to work in. */
  readonly worktree?: string | undefined
  readonly directories: ReadonlyArray<string>
  readonly servers: ReadonlyArray<McpServerConfig>
  /** Without one, the session keeps the one that it has. */
  readonly systemPrompt?: ClientPrompt | undefined
  /** What was wrong with it, to be told at the next prompt. */
  readonly warnings: ReadonlyArray<string>
}

export interface TurnOptions {
  /** The turn runs this as the user's own command, and the prompt is only what front ends show. */
  readonly shellLine?: string | undefined
  /** The id that the sender gave the message. The session takes each id once. */
  readonly messageId?: string | undefined
}

export interface SubmittedTurn {
  /** The turn belongs to the session: giving up on this wait does not stop it. */
  readonly result: Effect.Effect<StopReason, TurnError>
  /** Returns at once; `result` says when the turn has stopped. */
  readonly cancel: Effect.Effect<void>
  /** Cancels because the prompter is going away, and tells the other front ends so. */
  readonly abandon: Effect.Effect<void>
}

export interface Attached {
  readonly prompt: Prompt
  /** One for each file that was named and is not in the prompt. */
  readonly warnings: ReadonlyArray<string>
}

/** The session's files as its `read` rules let them be seen, for a prompt that is being written. */
export interface ProjectFiles {
  /** The paths that best fit, each folder's with a slash at its end. */
  readonly complete: (query: string, from: FrontEnd) => Effect.Effect<ReadonlyArray<string>, SettingsError>
  /** The text, with the files that it names by `@` and the images that it names by their paths. */
  readonly attach: (text: string, from: FrontEnd) => Effect.Effect<Attached, SettingsError>
}

/** What the turns that have ended, and have not been undone, did to the files. */
export interface SessionChanges {
  readonly list: Effect.Effect<ChangeList>
  /** Undefined for an id that is no longer in the list. */
  readonly diff: (id: string) => Effect.Effect<DiffDetails | undefined>
}

/** A session that this process holds. */
export interface Session {
  readonly id: string
  /** This process started it, so `--yes` has had its say through the mode. */
  readonly startedHere: boolean
  readonly worktree: Worktree | undefined
  readonly journal: Pick<Journal["Service"], "events" | "state" | "reach" | "withContents">
  /** The positions of the events that this opening added in mending the log. They are news even in a replay. */
  readonly recovery: { readonly from: number; readonly to: number }
  /** A text as the log would store it, with secrets blanked. */
  readonly redact: (text: string) => string
  readonly frontEnds: Pick<FrontEnds["Service"], "join">
  readonly models: Effect.Effect<ReadonlyArray<ModelChoice>>
  /** Whether the id is `PROVIDER/ID` for a provider that there is. Such a model can be chosen though it is not offered. */
  readonly namesProvider: (model: string) => Effect.Effect<boolean>
  readonly commands: Effect.Effect<ReadonlyArray<CommandInfo>>
  readonly files: ProjectFiles
  readonly changes: Effect.Effect<SessionChanges>
  readonly serversStarted: Effect.Effect<void>
  readonly addClientSetup: (setup: Setup) => Effect.Effect<void, StoreError>
  /** Queues a turn, which runs with the span and the references of the caller. Once this returns, a cancel will find it. */
  readonly submit: (
    prompt: Prompt,
    from: FrontEnd,
    turnId?: string,
    options?: TurnOptions,
  ) => Effect.Effect<SubmittedTurn>
  /** Puts a message into the running turn. False when none is running. */
  readonly steer: (prompt: Prompt, from: FrontEnd, messageId?: string) => Effect.Effect<boolean, StoreError>
  /** The turns that have not ended, each with the id that its sender gave to its prompt. */
  readonly queued: () => ReadonlyArray<Pick<Stamps, "turnId" | "messageId">>
  /** Stops the running turn, whoever started it, and the prompts that `by` has queued. */
  readonly cancel: (by: FrontEnd) => Effect.Effect<void>
  /** Stops the turns of `by`, and archives the session if nobody else is attached. */
  readonly close: (by: FrontEnd) => Effect.Effect<void, StoreError>
  readonly configure: (change: Partial<Options>) => Effect.Effect<void, StoreError>
  readonly setTitle: (title: string) => Effect.Effect<void, StoreError>
  /** Waits until the session is deleted, or this process lets go of it. */
  readonly ended: Effect.Effect<void>
}

export interface SessionQuery extends ListQuery {
  /** Each must be in the title or in what was said. */
  readonly words?: string | undefined
  readonly idPrefix?: string | undefined
  /** The name of the worktree that they work in. */
  readonly worktree?: string | undefined
}

/** Its `cwd` is in the project, even if it works in a worktree. */
export interface FoundSession extends SessionEntry {
  readonly worktree?: Worktree | undefined
  /** A line of what was said, where the title alone does not have the words. */
  readonly excerpt?: string
}

export interface FoundPage extends SessionPage {
  readonly entries: ReadonlyArray<FoundSession>
}

export interface Location {
  readonly cwd: string
  /** False once the folder has been moved or removed. */
  readonly exists: boolean
}

/** A session stays open while a scope that opened it does, or a turn runs in it. */
export class Sessions extends Context.Service<
  Sessions,
  {
    readonly create: (setup: Setup) => Effect.Effect<Session, OpenError, Scope.Scope>
    /** An archived session opens only with `reopen`. */
    readonly open: (
      id: string,
      setup: Setup,
      reopen: boolean,
    ) => Effect.Effect<Session, OpenError | HeldElsewhere, Scope.Scope>
    /** Gives the id of a new session with the past of this one. `cwd` is where it works. */
    readonly fork: (
      id: string,
      options: ForkOptions & { readonly cwd: string },
    ) => Effect.Effect<string, OpenError | HeldElsewhere>
    readonly remove: (id: string) => Effect.Effect<void, SessionError | StoreError | HeldElsewhere>
    /** The session need not be open, and none of its servers is started. */
    readonly setTitle: (id: string, title: string) => Effect.Effect<void, SessionError | StoreError | HeldElsewhere>
    /** `folder` may be spelt in any way. */
    readonly list: (query: SessionQuery) => Effect.Effect<FoundPage, StoreError>
    /** Where a session works. It need not be listed yet. */
    readonly locate: (id: string) => Effect.Effect<Location, SessionError | StoreError>
    /** As the store's, with entries as `list` gives them. It fails if the store has none. */
    readonly changes: Stream.Stream<ReadonlyArray<SessionChange<FoundSession>>, StoreError>
  }
>()("tandem/Sessions") {}
