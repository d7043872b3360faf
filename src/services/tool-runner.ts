import { Context, type Effect, type Schema, Scope } from "effect"
import type { ToolDefinition } from "../domain/model/message.ts"
import type { Need } from "../domain/permissions/rules.ts"
import type { Diff, EventOf, ToolKind } from "../domain/session/events.ts"
import type { EditorFs } from "./editor-fs.ts"
import type { ModelClient } from "./model-client.ts"
import type { Platform } from "./platform.ts"
import type { TurnServices } from "./turn/turn-services.ts"

/** The services that last as long as the layer, and that a turn may use. */
export type AgentServices = EditorFs | ModelClient | Platform | ToolRunner

/** A failure's message becomes the call's result. */
export type ToolEffect<A, R = never> = Effect.Effect<A, { readonly message: string }, AgentServices | TurnServices | R>

/** The same, as the return type of a generator. */
export type ToolReturn<A> = Effect.fn.Return<A, { readonly message: string }, AgentServices | TurnServices>

export type Outcome = Omit<EventOf<"CallEnded">, "_tag" | "id" | "failed"> & { readonly failed?: boolean }

export interface Place {
  readonly cwd: string
  /** The absolute form of a path that the model gave. */
  readonly resolve: (path: string) => string
}

export interface Call extends Place {
  readonly started: EventOf<"CallStarted">
  /** A longer result is cut. It is less for a model with a small window. */
  readonly maxChars: number
  /** What it was authorised for. */
  readonly needs: ReadonlyArray<Need>
}

/** What the model is shown of a tool, and what is checked before it runs. */
export interface OfferedTool<Input = unknown> {
  readonly name: string
  readonly description: string
  /** A struct. A call runs only with input that fits it. */
  readonly input: Schema.Decoder<Input>
  /** What the model is shown, where that is not derived from `input`. */
  readonly schema?: ToolDefinition["input_schema"]
  readonly kind?: ToolKind
  /** It changes nothing itself, so it may run beside others of its like. */
  readonly readOnly?: boolean
  /** Subagents are not offered it. */
  readonly topLevel?: boolean
  title?(input: Input, place: Place): string
  /** The files that it works on, as the model gave them. */
  paths?(input: Input): ReadonlyArray<string>
  /** What it needs permission for. Without this it needs permission by its name, unless it is `readOnly`. */
  needs?(input: Input, place: Place): ToolEffect<ReadonlyArray<Need>>
  /** Runs before any question: gives the change to show, or fails if the call is sure to. */
  preview?(input: Input, place: Place): ToolEffect<Diff | undefined>
}

/** A tool for the default runner. `R` is what it needs besides Tandem's own services. */
export interface Tool<Input = unknown, R = never> extends OfferedTool<Input> {
  readonly kind: ToolKind
  title(input: Input, place: Place): string
  /** Without this it needs no permission, though a rule can still name it. */
  needs?(input: Input, place: Place): ToolEffect<ReadonlyArray<Need>>
  /** Its scope closes when the call ends. */
  run(input: Input, call: Call): ToolEffect<Outcome, R | Scope.Scope>
}

/** Infers a tool's input from its schema. */
export const defineTool = <Input>(tool: Tool<Input>): Tool<Input> => tool

/** A call that has been decoded and authorised. */
export interface ToolCall extends Call {
  readonly name: string
  /** As the tool's schema decoded it. */
  readonly input: unknown
}

/** Says which tools there are, and runs them. Permissions, undo and the log stay with the core, whatever runs here. */
export class ToolRunner extends Context.Service<
  ToolRunner,
  {
    /** Of two with one name, the later counts. */
    readonly tools: Effect.Effect<ReadonlyArray<OfferedTool>, never, TurnServices>
    /** A cancel interrupts it. */
    readonly run: (call: ToolCall) => ToolEffect<Outcome, Scope.Scope>
  }
>()("tandem/ToolRunner") {}
