import { randomBytes } from "node:crypto"
import { Effect } from "effect"

/** Random hex digits, fit for a secret. Effect's `Random` can be seeded, so it is not. */
export const randomHex = (digits: number): Effect.Effect<string> =>
  Effect.sync(() =>
    randomBytes(Math.ceil(digits / 2))
      .toString("hex")
      .slice(0, digits),
  )
