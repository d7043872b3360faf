/** The updates that mark where turns start and end, for code that follows turns on a client's behalf. */
import { Predicate } from "effect"

export const dig = (value: unknown, ...keys: ReadonlyArray<string>): unknown =>
  keys.reduce((inner, key) => (Predicate.isObject(inner) ? inner[key] : undefined), value)

export const merged = (base: unknown, more: object): object => ({ ...(Predicate.isObject(base) && base), ...more })

export const turnMarkIn = (notification: unknown): unknown => dig(notification, "update", "_meta", "tandem")

/** Whether the params of `initialize` ask for the marks. */
export const wantsTurnMarks = (hello: unknown): boolean =>
  dig(hello, "clientCapabilities", "_meta", "tandem", "turns") === true

export const askingForTurnMarks = (hello: unknown): object => {
  const capabilities = dig(hello, "clientCapabilities")
  const tandem = merged(dig(capabilities, "_meta", "tandem"), { turns: true })
  return merged(hello, {
    clientCapabilities: merged(capabilities, { _meta: merged(dig(capabilities, "_meta"), { tandem }) }),
  })
}
