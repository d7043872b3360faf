import { Data } from "effect"

/** The command was given rightly, and could not do its work. */
export class CommandError extends Data.TaggedError("CommandError")<{ readonly message: string }> {}
