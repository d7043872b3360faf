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
  /** It may open `/dev/stdout` or `/dev/stderr`. Both may then arrive as its stdout. */
  readonly reopensOutput?: boolean
  /** Text for its stdin, or `open` to keep a pipe for `write`. Without this it has no stdin. */
  readonly stdin?: { readonly text: string } | "open"
}

export interface Child {
  readonly stdout: Stream.Stream<Uint8Array>
  readonly stderr: Stream.Stream<Uint8Array>
  readonly write: (text: string) => Effect.Effect<void>
  readonly exit: Effect.Effect<ExitStatus>
  /** Waits until it and everything it started have ended. */
  readonly gone: Effect.Effect<void>
}

/** Starts programs. A child and all it starts die with their scope, or with the agent, however that ends. */
export class Processes extends Context.Service<
  Processes,
  {
    readonly spawn: (program: Program) => Effect.Effect<Child, SpawnError, Scope.Scope>
    /** The path of the ripgrep that is installed with Tandem. */
    readonly ripgrep: Effect.Effect<string, SpawnError>
  }
>()("tandem/Processes") {}
