/** Reads large content back from the store. Memory holds what the model was last sent, and what has come since. */
import { Effect } from "effect"
import { digest } from "../../domain/digest.ts"
import { type Contents, referencesIn, withContents } from "../../domain/session/content.ts"
import { type SessionLog, StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"

const PARALLEL_READS = 8

export interface ContentCache {
  readonly add: (contents: Contents) => void
  readonly fill: Journal["Service"]["withContents"]
}

export const makeContentCache = (log: Pick<SessionLog, "content">): ContentCache => {
  let kept = new Map<string, string>()

  const gather = Effect.fnUntraced(function* (digests: ReadonlySet<string>) {
    const found = new Map([...kept].filter(([name]) => digests.has(name)))
    // What does not match its digest was torn or changed, and counts as missing.
    const read = (name: string): Effect.Effect<unknown, StoreError> =>
      Effect.map(log.content(name), (text) => text !== undefined && digest(text) === name && found.set(name, text))
    yield* Effect.forEach(
      [...digests].filter((name) => !found.has(name)),
      read,
      { concurrency: PARALLEL_READS },
    )
    return found
  })

  return {
    add: (contents) => contents.forEach((text, name) => kept.set(name, text)),
    fill: Effect.fnUntraced(function* <A>(value: A, options?: { readonly keep: boolean }) {
      const digests = new Set(referencesIn(value).map((reference) => reference.digest))
      const found = digests.size > 0 ? yield* gather(digests) : new Map<string, string>()
      if (options?.keep) kept = found
      return digests.size > 0 ? withContents(value, found) : value
    }),
  }
}
