/**
 * A tool's JSON Schema as the model APIs take it: in the 2020-12 dialect, and with a plain object at the top, where they
 * allow no `$ref`, `allOf`, `anyOf` or `oneOf`. What such a top said is merged into one set of properties, and the
 * choice between alternatives, which no plain object can state, is put into words.
 */
import { Array as Arr, JsonPointer, Predicate, Record as Rec } from "effect"

type Schema = Readonly<Record<string, unknown>>

const objectOr = (value: unknown): Schema => (Predicate.isObject(value) ? value : {})
const listOr = (value: unknown): ReadonlyArray<unknown> => (Array.isArray(value) ? value : [])
const distinct = (schemas: ReadonlyArray<unknown>): ReadonlyArray<unknown> => [
  ...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values(),
]

const targetOf = (root: Schema, reference: string): unknown =>
  (JsonPointer.parseUriFragment(reference) ?? [""]).reduce<unknown>(
    (at, key) => (Predicate.isObjectOrArray(at) && Object.hasOwn(at, key) ? Reflect.get(at, key) : undefined),
    root,
  )

interface Shape {
  readonly properties: Schema
  readonly required: ReadonlyArray<unknown>
  /** Sentences on the alternatives. */
  readonly choices: ReadonlyArray<string>
}

/** A property that several shapes have is put under `keyword`, unless they agree on it. */
const mergeProperties = (shapes: ReadonlyArray<Shape>, keyword: "allOf" | "anyOf"): Schema => {
  const names = Arr.dedupe(shapes.flatMap(({ properties }) => Object.keys(properties)))
  return Object.fromEntries(
    names.map((name) => {
      const all = distinct(
        shapes.flatMap(({ properties }) => (Object.hasOwn(properties, name) ? [properties[name]] : [])),
      )
      return [name, all.length === 1 ? all[0] : { [keyword]: all }]
    }),
  )
}

const describeShape = ({ properties, required }: Shape): string => {
  const fields = Arr.dedupe([...required.map(String), ...Object.keys(properties)]).map((name) => {
    const { const: constant, enum: values } = objectOr(properties[name])
    const only = constant ?? (listOr(values).length === 1 ? listOr(values)[0] : undefined)
    return `${name}${required.includes(name) ? "" : "?"}${only === undefined ? "" : `: ${JSON.stringify(only)}`}`
  })
  return `{${fields.join(", ")}}`
}

const eitherOf = (shapes: ReadonlyArray<Shape>, how: string): Shape => ({
  properties: mergeProperties(shapes, "anyOf"),
  required: shapes[0]?.required.filter((name) => shapes.every(({ required }) => required.includes(name))) ?? [],
  choices: [
    ...(shapes.length > 1 ? [`Give ${how} of these sets: ${shapes.map(describeShape).join(" or ")}.`] : []),
    ...shapes.flatMap(({ choices }) => choices),
  ],
})

const ANYTHING: Shape = { properties: {}, required: [], choices: [] }

/** `known` has the shape of each reference that was followed, so that none is followed twice or in a circle. */
const shapeOf = (value: unknown, root: Schema, known: Map<string, Shape>): Shape => {
  const { properties, required, $ref, allOf, anyOf, oneOf } = objectOr(value)
  const inner = (branch: unknown): Shape => shapeOf(branch, root, known)
  const isObject = (branch: unknown): boolean => [objectOr(branch).type ?? "object"].flat().includes("object")
  if (Predicate.isString($ref) && !known.has($ref)) known.set($ref, ANYTHING).set($ref, inner(targetOf(root, $ref)))
  const shapes = [
    known.get(String($ref)) ?? ANYTHING,
    ...listOr(allOf).map(inner),
    eitherOf(listOr(anyOf).filter(isObject).map(inner), "at least one"),
    eitherOf(listOr(oneOf).filter(isObject).map(inner), "exactly one"),
    { properties: objectOr(properties), required: listOr(required), choices: [] },
  ]
  return {
    properties: mergeProperties(shapes, "allOf"),
    required: Arr.dedupe(shapes.flatMap((shape) => shape.required)),
    choices: Arr.dedupe(shapes.flatMap(({ choices }) => choices)),
  }
}

const HOLDS_SCHEMAS =
  /^(all|any|one)Of$|^(prefix|additional|unevaluated)?[iI]tems$|^(additional|unevaluated)Properties$|^(not|if|then|else|contains|propertyNames)$/
const NAMES_SCHEMAS = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/

/** Rewrites what older drafts spelt differently. Values such as `default` and `enum` are data, and stay as they are. */
const modernise = (value: unknown, relink: (reference: string) => string): unknown => {
  if (Array.isArray(value)) return value.map((item: unknown) => modernise(item, relink))
  if (!Predicate.isObject(value)) return value
  const schema = new Map(Object.entries(value))
  const move = (from: string, to: string): void => {
    if (schema.has(from)) schema.set(to, schema.get(from))
    schema.delete(from)
  }
  if (Array.isArray(value.items)) {
    move("items", "prefixItems")
    move("additionalItems", "items")
  }
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (Predicate.isBoolean(value[flag])) schema.delete(flag)
    if (value[flag] === true) move(bound, flag)
  }
  if (!Array.isArray(value.required)) schema.delete("required")
  if (Predicate.isString(value.$ref)) schema.set("$ref", relink(value.$ref))
  schema.delete("$schema")
  return Object.fromEntries(
    [...schema].map(([key, inner]) => {
      if (NAMES_SCHEMAS.test(key)) return [key, Rec.map(objectOr(inner), (one) => modernise(one, relink))]
      return [key, HOLDS_SCHEMAS.test(key) ? modernise(inner, relink) : inner]
    }),
  )
}

const MERGED = new Set(["$ref", "allOf", "anyOf", "oneOf", "required"])

const convert = (root: Schema): Schema => {
  const { properties, required, choices } = shapeOf(root, root, new Map([["#", ANYTHING]]))
  const target = objectOr(Predicate.isString(root.$ref) && targetOf(root, root.$ref))
  const { description, ...rest } = Rec.filter({ ...target, ...root }, (_, key) => !MERGED.has(key))
  const words = [description, ...choices]

  // A reference into the body of the schema would not survive the merging, so its target gets a name of its own.
  const names = new Map<string, string>()
  const moved: Record<string, unknown> = {}
  const relink = (reference: string): string => {
    const target = /^#\/(?!(\$defs|definitions)\/[^/]+$)/.test(reference) ? targetOf(root, reference) : undefined
    if (target === undefined) return reference
    const name = names.get(reference) ?? `__${names.size + 1}`
    if (!names.has(reference)) {
      names.set(reference, name)
      moved[name] = modernise(target, relink)
    }
    return `#/$defs/${name}`
  }
  const top = objectOr(modernise({ ...rest, type: "object", properties }, relink))
  return {
    ...top,
    ...(names.size > 0 && { $defs: { ...objectOr(top.$defs), ...moved } }),
    ...((required.length > 0 || Array.isArray(root.required)) && { required }),
    ...(words.some(Predicate.isString) && { description: words.filter(Predicate.isString).join(" ") }),
  }
}

/** Tools are listed at every step, and a schema that is the same object is known not to have changed. */
const converted = new WeakMap<object, Schema>()
const NO_PARAMETERS = {}

export const offeredSchema = (schema: unknown): Schema => {
  const root = Predicate.isObject(schema) ? schema : NO_PARAMETERS
  const offered = converted.get(root) ?? convert(root)
  converted.set(root, offered)
  return offered
}
