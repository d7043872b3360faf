/** What a session knows of whoever is attached to it: an editor, a terminal, a page or a program. */
import { Data, type Effect, type Scope } from "effect"
import type { ElicitationAnswer, FormSchema } from "../domain/mcp/elicitation.ts"
import type { Diff, EventOf, ExitStatus } from "../domain/session/events.ts"

/** The front end answered with an error, with nonsense, or not in time. */
export class EditorError extends Data.TaggedError("EditorError")<{
  readonly message: string
  /** No answer came, so it may yet do what it was asked. */
  readonly silent?: boolean
}> {}

export interface Choice {
  readonly id: string
  readonly name: string
  readonly kind: "allow_once" | "allow_always" | "reject_once" | "reject_always"
  /** A second choice of its kind. Editors choose by kind, so only Tandem's own front ends are offered it. */
  readonly isExtra?: boolean
}

/** May this call run? */
export interface PermissionQuestion {
  readonly call: EventOf<"CallStarted">
  readonly diff?: Diff
  readonly detail?: string
  readonly choices: ReadonlyArray<Choice>
  /** The model will read the user's reason for a rejection. */
  readonly takesReason?: boolean
}

export interface Chosen {
  readonly id: string
  readonly reason?: string | undefined
}

/** A question from the model to the user. */
export interface Form {
  readonly callId: string
  readonly question: string
  readonly options: ReadonlyArray<string>
  /** The answer need not be one of the options. */
  readonly takesOther?: boolean
}

/** An MCP server's form, with any number of fields. */
export interface WholeForm {
  readonly callId: string
  readonly message: string
  readonly schema: FormSchema
}

/** A web page that the user is asked to open. */
export interface Link {
  readonly callId: string
  readonly id: string
  readonly message: string
  readonly url: string
}

export interface EditorTerminal {
  readonly id: string
  readonly exit: Effect.Effect<ExitStatus, EditorError>
  /** All that it has printed, less what the editor has dropped from the start. */
  readonly output: Effect.Effect<string, EditorError>
  readonly kill: Effect.Effect<void>
}

/** Each ability is present only if the front end has it. */
export interface FrontEnd {
  readonly id: string
  /** Its prompts are covered by `--yes`. */
  readonly unattended: boolean
  /** It cannot be asked anything, and its prompts work on the disk. */
  readonly halfDuplex?: boolean
  /** Undefined when no choice was made. */
  readonly choose?: (question: PermissionQuestion) => Effect.Effect<Chosen | undefined>
  /** The user's words; empty when they declined, and undefined for no answer. */
  readonly fill?: (form: Form) => Effect.Effect<string | undefined>
  readonly fillWhole?: (form: WholeForm) => Effect.Effect<ElicitationAnswer | undefined>
  /** `accept` means that the user agreed to open it, not that they have finished there. */
  readonly openLink?: (link: Link) => Effect.Effect<ElicitationAnswer | undefined>
  /** Says that the user has finished there. It does nothing for a link that this front end did not open. */
  readonly closeLink?: (id: string) => Effect.Effect<void>
  /** Undefined when the editor does not have the file. */
  readonly readFile?: (path: string) => Effect.Effect<string | undefined, EditorError>
  readonly writeFile?: (path: string, text: string) => Effect.Effect<void, EditorError>
  readonly openTerminal?: (
    command: string,
    cwd: string,
    env: Readonly<Record<string, string>>,
  ) => Effect.Effect<EditorTerminal, EditorError, Scope.Scope>
}
