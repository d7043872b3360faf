/** What code that runs inside a turn can reach: the turn itself, and the session around it. */
import { Context, type Effect, type Scope, type Semaphore } from "effect"
import type { McpServerConfig } from "../domain/mcp.ts"
import type { Policy } from "../domain/permissions/policy.ts"
import type { SessionEvent } from "../domain/session/events.ts"
import type { SessionState } from "../domain/session/state.ts"
import type { Transcript } from "../domain/session/transcript.ts"
import type { SkillCatalog } from "../domain/skill-catalog.ts"
import type { Disk } from "./disk.ts"
import type { FrontEnd } from "./front-end.ts"
import type { McpConnection, McpError } from "./mcp.ts"
import type { SessionLog, StoreError } from "./session-store.ts"
import type { Configuration } from "./settings.ts"
import type { RunningCommand } from "./shell.ts"
import type { Checkpoints } from "./snapshots.ts"

export type Recorder = (events: ReadonlyArray<SessionEvent>) => Effect.Effect<void, StoreError>

/** A session's log while it is open. An event is stored before it appears here. */
export interface Journal extends Pick<SessionLog, "sync" | "report"> {
  /** Only ever grows, so an index into it is a lasting position. */
  readonly events: ReadonlyArray<SessionEvent>
  readonly state: () => SessionState
  readonly record: Recorder
  /** Waits until there is an event at `position`. */
  readonly reach: (position: number) => Effect.Effect<void>
}

/** The front ends that are attached to a session. */
export interface Audience {
  readonly members: ReadonlySet<FrontEnd>
  readonly join: (frontEnd: FrontEnd) => Effect.Effect<void, never, Scope.Scope>
  /**
   * Asks everyone whom `ask` gives an effect for. The first answer wins and the other questions are
   * withdrawn. Undefined when the prompter declines, nobody is left to ask, or time runs out.
   */
  readonly poll: <A>(
    prompter: FrontEnd,
    ask: (frontEnd: FrontEnd) => Effect.Effect<A | undefined> | undefined,
  ) => Effect.Effect<A | undefined>
}

export interface McpServer {
  readonly name: string
  /** `connection` is the latest that worked. Its tools stay on offer after it dies. */
  readonly status: () => { readonly starting: boolean; readonly connection?: McpConnection; readonly error?: string }
  /** A live connection; starts the server again if it has died. */
  readonly connect: Effect.Effect<McpConnection, McpError>
}

export interface McpServers {
  readonly all: () => ReadonlyArray<McpServer>
  /** Makes these the servers, starting and stopping what differs. It does not wait for them. */
  readonly use: (servers: ReadonlyArray<McpServerConfig>) => Effect.Effect<void>
  /** Waits until no server is still starting. */
  readonly started: Effect.Effect<void>
  /** Waits for the servers that nobody has waited for yet, but not for long. */
  readonly settle: Effect.Effect<void>
}

export interface Job {
  readonly command: RunningCommand
  readonly exit: RunningCommand["exit"]
  readonly isRunning: () => boolean
}

export interface SessionParts {
  readonly id: string
  readonly cwd: string
  /** For the session's own files, such as the whole of a long output. */
  readonly folder: string
  readonly scope: Scope.Scope
  readonly journal: Journal
  readonly audience: Audience
  readonly servers: McpServers
  readonly camera: Checkpoints
  readonly jobs: Map<string, Job>
  /** One permission question at a time, so that an "always" can answer the next. */
  readonly asking: Semaphore.Semaphore
  /** Tells the user something, unless this session has already. */
  readonly warnOnce: (text: string) => Effect.Effect<void, StoreError>
}

export class Turn extends Context.Service<
  Turn,
  {
    readonly session: SessionParts
    readonly prompter: FrontEnd
    /** With the project's grants merged in, if the user trusts them. */
    readonly settings: Configuration
    readonly library: SkillCatalog
    readonly policy: () => Policy
    /** It is a subagent's. */
    readonly nested: boolean
    /** Tells the model what the user has sent since its last step. */
    readonly steer: Effect.Effect<void, StoreError, Disk | Turn>
    readonly transcript: () => Transcript
    readonly record: Recorder
    /** What the turn has done so far. */
    readonly trail: { readonly folders: Set<string>; firstCommandMs: number | undefined }
  }
>()("tandem/Turn") {}
