/** JSON without exceptions: any text can be parsed, and any value written whole in a form that every parser accepts. */
import { Option } from "effect"
import { MAX_JSON_DEPTH, MAX_LINE_BYTES } from "./limits.ts"

export const parseJson: (text: string) => Option.Option<unknown> = Option.liftThrowable((text: string): unknown =>
  JSON.parse(text),
)

const MAX_VALUES = 2_000_000

type Clean = (text: string) => string

/** The state of one value's walk. */
interface Walk {
  readonly clean: Clean | undefined
  readonly parents: Array<object>
  values: number
  characters: number
}

const textOf = (walk: Walk, value: string): string => {
  if (walk.characters + value.length > MAX_LINE_BYTES) return "[too long]"
  walk.characters += value.length
  return (walk.clean?.(value) ?? value).toWellFormed()
}

const isPlain = (value: object): value is Readonly<Record<string, unknown>> => {
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null
}

const contentOf = (walk: Walk, value: object): unknown => {
  if (isPlain(value) && !Array.isArray(value)) {
    const copy: Record<string, unknown> = {}
    for (const key of Object.keys(value)) {
      const inner = visit(walk, value[key])
      if (key === "__proto__") Object.defineProperty(copy, key, { value: inner, enumerable: true })
      else if (inner !== undefined) copy[textOf(walk, key)] = inner
    }
    return copy
  }
  if (Array.isArray(value))
    return walk.values + value.length > MAX_VALUES
      ? "[too long]"
      : Array.from(value, (item) => visit(walk, item) ?? null)
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? null : value.toISOString()
  return value instanceof Error ? visit(walk, value.message) : Object.prototype.toString.call(value)
}

const visit = (walk: Walk, value: unknown): unknown => {
  walk.values++
  switch (typeof value) {
    case "string":
      return textOf(walk, value)
    case "number":
      return Number.isFinite(value) ? value : null
    case "boolean":
    case "undefined":
      return value
    case "bigint":
    case "symbol":
      return textOf(walk, value.toString())
    case "function":
      return "[function]"
    case "object":
      if (value === null) return null
      if (walk.parents.includes(value)) return "[circular]"
      if (walk.parents.length >= MAX_JSON_DEPTH) return "[too deep]"
      if (walk.values > MAX_VALUES) return "[too long]"
      walk.parents.push(value)
      try {
        return contentOf(walk, value)
      } catch {
        // A getter or a proxy can throw.
        return "[unreadable]"
      } finally {
        walk.parents.pop()
      }
  }
}

/** Recursion stops at `MAX_JSON_DEPTH`, so no input can exhaust the stack. Every string passes through `clean`. */
export const toJson = (root: unknown, clean?: Clean): unknown =>
  visit({ clean, parents: [], values: 0, characters: 0 }, root)

const SMALL = { depth: 6, items: 16, characters: 4096 }

/** Whether `JSON.stringify` may take the value as it is. Nearly every message is this small, and is then not copied. */
const isSmall = (value: unknown, depth: number): boolean => {
  if (typeof value === "string") return value.length <= SMALL.characters
  if (typeof value !== "object" || value === null)
    return typeof value === "number" || typeof value === "boolean" || value === undefined || value === null
  if (depth === SMALL.depth) return false
  if (Array.isArray(value)) return value.length <= SMALL.items && value.every((item) => isSmall(item, depth + 1))
  if (!isPlain(value)) return false
  let items = 0
  for (const key in value)
    if (++items > SMALL.items || key.length > SMALL.characters || !isSmall(value[key], depth + 1)) return false
  return true
}

const stringify = (value: unknown): string => {
  try {
    const line = isSmall(value, 0) && JSON.stringify(value ?? null)
    // Half a surrogate pair is written as an escape, which some parsers refuse.
    if (line && !line.includes("\\ud")) return line
  } catch {
    // A getter threw, which the full walk copes with.
  }
  return JSON.stringify(toJson(value) ?? null)
}

/** One line of JSON for any value. Some line readers take U+2028 and U+2029 for line ends, so they are escaped. */
export const jsonLine = (value: unknown): string =>
  stringify(value).replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`)
