import { Predicate } from "effect"

const propertiesOf = (schema: unknown): object =>
  Predicate.isObject(schema) && Predicate.isObject(schema.properties) ? schema.properties : {}

/** The API wants an object at the top with no `anyOf`, `oneOf` or `allOf`, so their properties are merged in. */
export const offeredSchema = (schema: unknown): Record<string, unknown> => {
  const { anyOf, oneOf, allOf, $schema: _dialect, required, ...rest } = Predicate.isObject(schema) ? schema : {}
  const branches = [anyOf, oneOf, allOf].flatMap((list): ReadonlyArray<unknown> => (Array.isArray(list) ? list : []))
  return {
    ...rest,
    type: "object",
    properties: Object.fromEntries([...branches, schema].flatMap((branch) => Object.entries(propertiesOf(branch)))),
    ...(Array.isArray(required) && { required }),
  }
}
