import { randomBytes, randomUUID } from "node:crypto"
import { Effect } from "effect"

/** Random hex digits, fit for a secret. Effect's `Random` can be seeded, so it is not. */
export const randomHex = (digits: number): Effect.Effect<string> =>
  Effect.sync(() =>
    randomBytes(Math.ceil(digits / 2))
      .toString("hex")
      .slice(0, digits),
  )

/** For a turn or a message. It is short, since every delta in a log carries one of each. */
export const newId: Effect.Effect<string> = Effect.sync(() => randomUUID().slice(-12))
