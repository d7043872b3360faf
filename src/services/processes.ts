import { Context, Data, type Effect, type Scope, type Stream } from "effect"
import type { ExitStatus } from "../domain/session/events.ts"
import type { Environment } from "./host.ts"

export class SpawnError extends Data.TaggedError("SpawnError")<{ readonly message: string }> {}

export interface Program {
  readonly command: string
  readonly args: ReadonlyArray<string>
  readonly cwd: string
  /** Added to the user's environment, from which every provider's key is already gone. */
  readonly env?: Environment
  /** Nobody is asked about it, so it gets a `PATH` with no folder that a sandboxed command or these roots could supply. */
  readonly awayFrom?: ReadonlyArray<string>
  /** It may open `/dev/stdout` or `/dev/stderr`, and `/dev/stdin` if that is `open`. The first two may then arrive as its stdout. */
  readonly reopensOutput?: boolean
  /** Text for its stdin, or `open` to keep a pipe for `write`. Without this it has no stdin. */
  readonly stdin?: { readonly text: string } | "open"
}

export interface Child {
  readonly stdout: Stream.Stream<Uint8Array>
  readonly stderr: Stream.Stream<Uint8Array>
  readonly write: (text: string) => Effect.Effect<void>
  /** Closes its stdin, after all that was written. */
  readonly endInput: Effect.Effect<void>
  readonly exit: Effect.Effect<ExitStatus>
  /** Waits until it and everything it started have ended. */
  readonly gone: Effect.Effect<void>
}

/** What a child had running when it was left to outlive the agent. */
export interface LeftRunning {
  /** The process groups to signal in order to stop it. */
  readonly groups: ReadonlyArray<number>
  /** The file that its stdout now goes to, unless it has redirected that itself. */
  readonly outputPath: string | undefined
}

/** A child of the agent itself, as against one of a sandbox. */
export interface OwnChild extends Child {
  /** Lets go of it and of all that it started, for good. Gives nothing if none of that still runs. */
  readonly leave: Effect.Effect<LeftRunning | undefined, SpawnError>
}

/** Starts programs. A child and all it starts die with their scope, or with the agent, however that ends. */
export class Processes extends Context.Service<
  Processes,
  {
    readonly spawn: (program: Program) => Effect.Effect<OwnChild, SpawnError, Scope.Scope>
    /** What a child gets, before its own `env`. `awayFrom` is as in `Program`. */
    readonly environment: (awayFrom?: ReadonlyArray<string>) => Effect.Effect<Environment>
    /** The path of a program on `PATH`, outside these roots and those that are distrusted. */
    readonly find: (name: string, roots: ReadonlyArray<string>) => Effect.Effect<string, SpawnError>
    /** From now on, commands may write in these without a question. */
    readonly distrust: (roots: ReadonlyArray<string>) => Effect.Effect<void>
    /** Tandem's own code and programs, which must not change while it runs. */
    readonly ownFiles: Effect.Effect<ReadonlyArray<string>>
    /** The path of the ripgrep that is installed with Tandem. */
    readonly ripgrep: Effect.Effect<string, SpawnError>
  }
>()("tandem/Processes") {}
