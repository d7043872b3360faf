import { Context, type Effect } from "effect"
import type { StoreError } from "../session-store.ts"
import type { Conversation } from "../turn/conversation.ts"
import type { RunningCommand } from "./shell.ts"

export interface JobEnd {
  /** How it ended, as a sentence. */
  readonly status: string
  /** The last of the output that nobody had read by then. */
  readonly tail: string
}

/** What only the process that started a job has of it. */
export interface JobProcess extends Pick<RunningCommand, "collect" | "printed" | "type"> {
  readonly isSandboxed: boolean
  /** Its whole command line. */
  readonly line: string
  /** All that it was sent as input, or the last of it. */
  readonly typed: () => string
  readonly isInputOpen: () => boolean
  readonly ended: Effect.Effect<void>
  /** Kills all that it started. If it was still running, `status` is how it ended. */
  readonly stop: (status: string) => Effect.Effect<void>
}

export interface Job {
  readonly id: string
  /** The start of its command line. */
  readonly title: string
  /** For a subagent's, the call that ran the subagent. */
  readonly parentCall: string | undefined
  readonly end: JobEnd | undefined
  /** The model has been told of its end. */
  readonly isReported: boolean
  /** Absent for one from before the session was last opened. */
  readonly process: JobProcess | undefined
}

/** A session's background commands. An id is never used twice, even after a restart. */
export class Jobs extends Context.Service<
  Jobs,
  {
    /** Gives the job's id. */
    readonly add: (
      line: string,
      command: RunningCommand,
      isSandboxed: boolean,
    ) => Effect.Effect<string, StoreError, Conversation>
    /** As it is now. */
    readonly get: (id: string) => Job | undefined
    /** Oldest first. */
    readonly all: () => ReadonlyArray<Job>
    /** The ids of those that still run. */
    readonly running: () => ReadonlyArray<string>
    /** Kills those that still run. `status` is how they ended. */
    readonly stopAll: (status: string) => Effect.Effect<void>
  }
>()("tandem/Jobs") {}
