/** Random hex digits. Effect's `Random` can be seeded, and would then give two sessions one id. */
import { Effect } from "effect"

/** Fit for a secret. */
export const randomHex = (digits: number): Effect.Effect<string> =>
  Effect.sync(() =>
    process
      .getBuiltinModule("node:crypto")
      .randomBytes(Math.ceil(digits / 2))
      .toString("hex")
      .slice(0, digits),
  )

/** For a name that must differ from all others, and need not be hard to guess. It does not load `node:crypto`. */
export const uniqueHex = (digits: number): Effect.Effect<string> =>
  Effect.sync(() => Array.from({ length: digits }, () => Math.floor(Math.random() * 16).toString(16)).join(""))

/** For a turn or a message. It is short, since every delta in a log carries one of each. */
export const newId: Effect.Effect<string> = Effect.sync(() =>
  process.getBuiltinModule("node:crypto").randomUUID().slice(-12),
)
