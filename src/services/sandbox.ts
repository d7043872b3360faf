import { Context, Data, type Effect, type Scope } from "effect"
import type { Confinement, SandboxView } from "../domain/sandbox/confinement.ts"
import type { Environment, Host } from "./host.ts"
import type { Child, Processes } from "./processes.ts"

export class SandboxError extends Data.TaggedError("SandboxError")<{ readonly message: string }> {}

/** A command's wish to connect. */
export interface Destination {
  /** The user name that the command's proxy address had, if its program passed that on. */
  readonly caller: string | undefined
  readonly host: string
  readonly port: number
}

export interface SandboxNetwork {
  /** The connection waits for this. It gives the reason if it is refused. */
  readonly admit: (destination: Destination) => Effect.Effect<string | undefined>
  /** Is told of each connection that was refused, whoever refused it. */
  readonly onRefused: (destination: Destination, why: string) => void
  /** Why a port must not be forwarded to the machine. */
  readonly whyReserved: (port: number) => Effect.Effect<string | undefined>
  readonly tell: (text: string) => Effect.Effect<void>
}

export interface ConfinedCommand {
  /** For `bash -c`. */
  readonly line: string
  readonly cwd: string
  /** The whole of it. */
  readonly env: Environment
  readonly confinement: Confinement
  /** Its stdin stays open. */
  readonly takesInput?: boolean
}

/** One session's sandbox. Its commands share a temporary folder and a loopback, and can signal each other. */
export interface Enclosure {
  readonly proxyPort: number
  readonly tmpFolder: string
  /** A command can end it. A new one must then be opened. */
  readonly isOpen: () => boolean
  /** The command and all that it starts end with the scope. */
  readonly spawn: (command: ConfinedCommand) => Effect.Effect<Child, SandboxError, Scope.Scope>
}

/** The operating system's sandbox. */
export class Sandbox extends Context.Service<
  Sandbox,
  {
    /** What a user can do where it does not work. */
    readonly remedy: string
    readonly open: (view: SandboxView, network: SandboxNetwork) => Effect.Effect<Enclosure, SandboxError, Scope.Scope>
  }
>()("tandem/Sandbox") {}

/** `open`, as one kind of sandbox does it. */
export type OpenEnclosure = (
  ...args: Parameters<Sandbox["Service"]["open"]>
) => Effect.Effect<Enclosure, SandboxError, Host | Processes | Scope.Scope>
