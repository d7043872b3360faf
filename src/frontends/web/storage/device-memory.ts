/**
 * What the browser keeps after the tab has closed, until nobody has touched it for a long time. It may refuse storage,
 * and then an entry lasts only as long as the page.
 */
import { PAGE_MEMORY_MS } from "../../../domain/limits.ts"

const PREFIX = "kept "
const refused = new Map<string, string>()

const inStorage = <A>(use: (storage: Storage) => A): A | undefined => {
  try {
    return use(localStorage)
  } catch {
    return undefined
  }
}

const storedKeys = (): ReadonlyArray<string> =>
  (inStorage(Object.keys) ?? []).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length))

/** The time at which it was written, a space, and the value. */
const entryOf = (key: string): string => inStorage((storage) => storage.getItem(PREFIX + key)) ?? ""

export const kept = (key: string): string => refused.get(key) ?? entryOf(key).replace(/^\d+ /, "")

/** An empty value removes the entry. */
export const keep = (key: string, value: string): void => {
  refused.delete(key)
  inStorage((storage) => storage.removeItem(PREFIX + key))
  if (value === "") return
  const isStored = inStorage((storage) => {
    storage.setItem(PREFIX + key, `${Date.now()} ${value}`)
    return true
  })
  if (!isStored) refused.set(key, value)
}

export const keptKeys = (start: string): ReadonlyArray<string> =>
  [...new Set([...storedKeys(), ...refused.keys()])].filter((key) => key.startsWith(start)).toSorted()

for (const key of storedKeys()) if (Number.parseInt(entryOf(key), 10) < Date.now() - PAGE_MEMORY_MS) keep(key, "")
