import { Data } from "effect"

/** A tool could not do what it was asked. The message is the result that the model reads. */
export class ToolError extends Data.TaggedError("ToolError")<{
  readonly message: string
  /** The same in words for the user, where the message speaks to the model. */
  readonly shown?: string | undefined
  /** The user was asked about the call, and said no. */
  readonly rejected?: boolean | undefined
  /** The turn ends with it. */
  readonly endsTurn?: boolean | undefined
}> {}
