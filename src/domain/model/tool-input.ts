/**
 * Reads a call's input as the model meant it. Models send numbers, flags and lists as text, and null for a parameter
 * that they mean to leave out. A value changes only where the schema would refuse it as it is and takes it as changed.
 */
import { Option, Predicate } from "effect"
import { parseJson } from "../json.ts"

const typeOf = (value: unknown): string => {
  if (value === null) return "null"
  return Array.isArray(value) ? "array" : typeof value
}

/** The schema itself, and each alternative in it. */
const branchesOf = (schema: unknown): ReadonlyArray<Readonly<Record<string, unknown>>> => {
  if (!Predicate.isObject(schema)) return [{}]
  const alternatives = schema.anyOf ?? schema.oneOf
  return Array.isArray(alternatives) ? alternatives.flatMap(branchesOf) : [schema]
}

/** A branch that names no type takes any. */
const branchFor = (schema: unknown, value: unknown): Readonly<Record<string, unknown>> | undefined =>
  branchesOf(schema).find(
    ({ type }) =>
      type === undefined ||
      [type].flat().some((name) => name === typeOf(value) || (name === "integer" && Number.isSafeInteger(value))),
  )

/** `schema` is the JSON Schema that the model was shown. */
export const asIntended = (schema: unknown, value: unknown): unknown => {
  const branch = branchFor(schema, value)
  if (branch === undefined) {
    if (!Predicate.isString(value)) return value
    // Some models spell their flags as Python does.
    const meant = Option.getOrUndefined(parseJson(/^(True|False)$/.test(value) ? value.toLowerCase() : value))
    return meant !== undefined && branchFor(schema, meant) ? asIntended(schema, meant) : value
  }
  if (Array.isArray(value)) return value.map((item) => asIntended(branch.items, item))
  const { properties } = branch
  if (!Predicate.isObject(value) || !Predicate.isObject(properties)) return value
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key, field]) => field !== null || branchFor(properties[key], null))
      .map(([key, field]) => [key, asIntended(properties[key], field)]),
  )
}
