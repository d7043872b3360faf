/** Reads large content back from the store. Memory holds what the model was last sent, and some of what has come since. */
import { Effect } from "effect"
import { digest } from "../../domain/digest.ts"
import { type Contents, referencesIn, withContents } from "../../domain/session/content.ts"
import { type SessionLog, StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"

const PARALLEL_READS = 8
/** More than this can come between two requests, when one reply reads many images. */
const MAX_ADDED_CHARS = 16_000_000

export interface ContentCache {
  readonly add: (contents: Contents) => void
  readonly fill: Journal["Service"]["withContents"]
}

export const makeContentCache = (log: Pick<SessionLog, "content">): ContentCache => {
  let kept = new Map<string, string>()
  let addedChars = 0

  const add = (text: string, name: string): void => {
    if (kept.has(name) || addedChars + text.length > MAX_ADDED_CHARS) return
    kept.set(name, text)
    addedChars += text.length
  }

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
    add: (contents) => contents.forEach(add),
    fill: Effect.fnUntraced(function* <A>(value: A, options?: { readonly keep: boolean }) {
      const digests = new Set(referencesIn(value).map((reference) => reference.digest))
      const found = digests.size > 0 ? yield* gather(digests) : new Map<string, string>()
      if (options?.keep) [kept, addedChars] = [found, 0]
      return digests.size > 0 ? withContents(value, found) : value
    }),
  }
}
