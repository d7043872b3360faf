/** One line of `tandem doctor`. */
import { Effect } from "effect"
import type { TandemServices } from "../../../../layers/tandem.ts"
import { CommandError } from "../../process.ts"

export interface Check {
  readonly name: string
  readonly run: Effect.Effect<string, { readonly message: string }, TandemServices>
  /** Shown under a failure. */
  readonly remedy: string
  /** Its failure is only a note. */
  readonly isOptional?: boolean
}

// These three are for what is already known, and needs no trying.

export const passed = (name: string, text: string): Check => ({ name, remedy: "", run: Effect.succeed(text) })

export const failed = (name: string, message: string, remedy: string): Check => ({
  name,
  remedy,
  run: Effect.fail(new CommandError({ message })),
})

export const noted = (name: string, message: string, remedy = ""): Check => ({
  ...failed(name, message, remedy),
  isOptional: true,
})
