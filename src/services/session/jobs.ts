import { Context, type Effect } from "effect"
import type { RunningCommand } from "./shell.ts"

/** A session's background commands. */
export class Jobs extends Context.Service<
  Jobs,
  {
    /** Gives the job's id. */
    readonly add: (command: RunningCommand) => Effect.Effect<string>
    /** Its `exit` may be awaited any number of times. */
    readonly get: (id: string) => RunningCommand | undefined
    /** The ids of those that still run. */
    readonly running: () => ReadonlyArray<string>
  }
>()("tandem/Jobs") {}
