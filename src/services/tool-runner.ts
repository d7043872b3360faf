import { Context, type Effect, type Schema } from "effect"
import type { ToolDefinition, ToolUse } from "../domain/model/message.ts"
import type { Need } from "../domain/permissions/rules.ts"
import type { Diff, EventOf, ToolKind } from "../domain/session/events.ts"
import type { Credentials } from "./credentials.ts"
import type { Disk } from "./disk.ts"
import type { EditorFs } from "./editor-fs.ts"
import { EditorTimeouts } from "./editor-timeouts.ts"
import type { Host } from "./host.ts"
import type { ModelClient } from "./model-client.ts"
import type { Processes } from "./processes.ts"
import { Redactor } from "./redactor.ts"
import type { StoreError } from "./session-store.ts"
import type { Settings } from "./settings.ts"
import type { Shell } from "./shell.ts"
import type { Turn } from "./turn.ts"
import type { Web } from "./web.ts"

/** The services that a turn, and any tool in it, may use. */
export type AgentServices =
  | Credentials
  | Disk
  | EditorFs
  | EditorTimeouts
  | Host
  | ModelClient
  | Processes
  | Redactor
  | Settings
  | Shell
  | ToolRunner
  | Web

/** Any failure with a message will do: the message becomes the call's result. */
export type ToolEffect<A> = Effect.Effect<A, { readonly message: string }, AgentServices | Turn>

export type Outcome = Omit<EventOf<"CallEnded">, "_tag" | "id" | "failed"> & { readonly failed?: boolean }

export interface Place {
  readonly cwd: string
  /** The absolute form of a path that the model gave. */
  readonly resolve: (path: string) => string
}

export interface Call extends Place {
  readonly started: EventOf<"CallStarted">
}

export interface Tool<Input = unknown> {
  readonly name: string
  readonly description: string
  readonly kind: ToolKind
  readonly input: Schema.Decoder<Input>
  /** What the model is shown, where that is not derived from `input`. */
  readonly schema?: ToolDefinition["input_schema"]
  /** It changes nothing itself, so it may run beside others of its like. */
  readonly readOnly?: boolean
  /** Subagents are not offered it. */
  readonly topLevel?: boolean
  title(input: Input, place: Place): string
  /** The files that it works on, as the model gave them. */
  paths?(input: Input): ReadonlyArray<string>
  /** What it needs permission for. Without this it needs none, though a rule can still name it. */
  needs?(input: Input, place: Place): ToolEffect<ReadonlyArray<Need>>
  /** Runs before any question: gives the change to show, or fails if the call is sure to. */
  preview?(input: Input, place: Place): ToolEffect<Diff | undefined>
  run(input: Input, call: Call): ToolEffect<Outcome>
}

/** Infers a tool's input from its schema. */
export const defineTool = <Input>(tool: Tool<Input>): Tool<Input> => tool

export interface PendingCall extends ToolUse {
  /** Why the call must fail without running. */
  readonly void?: string
}

export class ToolRunner extends Context.Service<
  ToolRunner,
  {
    readonly definitions: Effect.Effect<ReadonlyArray<ToolDefinition>, never, Turn>
    /** Decodes, authorises and runs one reply's calls, and records the outcome of each. */
    readonly run: (calls: ReadonlyArray<PendingCall>) => Effect.Effect<void, StoreError, AgentServices | Turn>
  }
>()("tandem/ToolRunner") {}
