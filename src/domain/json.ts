/** Turns any value into one that `JSON.stringify` writes whole and that every JSON parser accepts. */
import { Result } from "effect"
import { MAX_JSON_DEPTH, MAX_LINE_BYTES } from "./limits.ts"

const MAX_VALUES = 2_000_000

const isPlain = (value: object): boolean => {
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null
}

/** Recursion stops at `MAX_JSON_DEPTH`, so no input can exhaust the stack. Every string passes through `clean`. */
export const toJson = (root: unknown, clean: (text: string) => string = String): unknown => {
  const parents: Array<object> = []
  let values = 0
  let characters = 0

  const text = (value: string): string => {
    if (characters + value.length > MAX_LINE_BYTES) return "[too long]"
    characters += value.length
    return clean(value).toWellFormed()
  }

  const walkObject = (value: object): unknown => {
    if (Array.isArray(value))
      return values + value.length > MAX_VALUES ? "[too long]" : Array.from(value, (item) => walk(item) ?? null)
    if (value instanceof Date) return Number.isNaN(value.getTime()) ? null : value.toISOString()
    if (value instanceof Error) return walk(value.message)
    if (!isPlain(value)) return Object.prototype.toString.call(value)
    const entries: Array<[string, unknown]> = []
    for (const [key, inner] of Object.entries(value)) {
      if (inner !== undefined) entries.push([text(key), walk(inner)])
    }
    return Object.fromEntries(entries)
  }

  const walk = (value: unknown): unknown => {
    values++
    switch (typeof value) {
      case "string":
        return text(value)
      case "number":
        return Number.isFinite(value) ? value : null
      case "boolean":
      case "undefined":
        return value
      case "bigint":
      case "symbol":
        return text(value.toString())
      case "function":
        return "[function]"
      case "object": {
        if (value === null) return null
        if (parents.includes(value)) return "[circular]"
        if (parents.length >= MAX_JSON_DEPTH) return "[too deep]"
        if (values > MAX_VALUES) return "[too long]"
        parents.push(value)
        // A getter or a proxy can throw.
        const result = Result.getOrElse(
          Result.try(() => walkObject(value)),
          () => "[unreadable]",
        )
        parents.pop()
        return result
      }
    }
  }

  return walk(root)
}

/** One line of JSON for any value. Some line readers take U+2028 and U+2029 for line ends, so they are escaped. */
export const jsonLine = (value: unknown): string =>
  JSON.stringify(toJson(value) ?? null).replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`)
