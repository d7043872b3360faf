/** Turns any value into one that `JSON.stringify` writes whole and that every JSON parser accepts. */
import { MAX_JSON_DEPTH, MAX_LINE_BYTES } from "./limits.ts"

const MAX_VALUES = 2_000_000

const isPlain = (value: object): boolean => {
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null
}

/** Recursion stops at `MAX_JSON_DEPTH`, so no input can exhaust the stack. */
export const toJson = (root: unknown): unknown => {
  const parents: Array<object> = []
  let values = 0
  let characters = 0

  const walkObject = (value: object): unknown => {
    if (Array.isArray(value)) return Array.from(value, (item) => walk(item) ?? null)
    if (value instanceof Date) return Number.isNaN(value.getTime()) ? null : value.toISOString()
    if (value instanceof Error) return walk(value.message)
    if (!isPlain(value)) return Object.prototype.toString.call(value)
    const entries: Array<[string, unknown]> = []
    for (const [key, inner] of Object.entries(value)) {
      if (inner !== undefined) entries.push([key.toWellFormed(), walk(inner)])
    }
    return Object.fromEntries(entries)
  }

  const walk = (value: unknown): unknown => {
    values++
    switch (typeof value) {
      case "string":
        if (characters + value.length > MAX_LINE_BYTES) return "[too long]"
        characters += value.length
        return value.toWellFormed()
      case "number":
        return Number.isFinite(value) ? value : null
      case "boolean":
      case "undefined":
        return value
      case "bigint":
      case "symbol":
        return value.toString().toWellFormed()
      case "function":
        return "[function]"
      case "object": {
        if (value === null) return null
        if (parents.includes(value)) return "[circular]"
        if (parents.length >= MAX_JSON_DEPTH) return "[too deep]"
        if (values > MAX_VALUES) return "[too long]"
        parents.push(value)
        const result = walkObject(value)
        parents.pop()
        return result
      }
    }
  }

  return walk(root)
}
