import { Ajv } from "ajv"
import { Ajv2020 } from "ajv/dist/2020.js"
import { expect, test } from "vitest"
import { offeredSchema } from "../../../src/domain/model/tool-schema.ts"

const string = { type: "string" }
const object = (properties: object, ...required: Array<string>) => ({ type: "object", properties, required })

/** Schemas in the older dialect, with inputs that they take and inputs that they refuse. */
const CASES: Record<string, [object, Array<object>, Array<object>]> = {
  "a reference at the top": [
    {
      $ref: "#/definitions/Input",
      definitions: { Input: { ...object({ a: string }, "a"), additionalProperties: false } },
    },
    [{ a: "x" }],
    [{}, { a: 1 }, { a: "x", b: 1 }],
  ],
  "allOf with references, and a property in two parts": [
    {
      allOf: [{ $ref: "#/$defs/Row" }, object({ a: { ...string, minLength: 2 }, b: string }, "b")],
      $defs: { Row: object({ a: string }, "a") },
    },
    [{ a: "xx", b: "y" }],
    [{ a: "x", b: "y" }, { a: "xx" }, { b: "y" }],
  ],
  "oneOf with a tag": [
    {
      oneOf: [object({ kind: { const: "get" }, id: string }, "kind", "id"), object({ kind: { const: "all" } }, "kind")],
    },
    [{ kind: "get", id: "1" }, { kind: "all" }],
    [{}, { kind: "other" }],
  ],
  "a reference into a branch": [
    { allOf: [object({ a: { type: "integer" } }), object({ b: { $ref: "#/allOf/0/properties/a" } })] },
    [{ b: 1 }],
    [{ b: "1" }],
  ],
  "a tuple, beside a property named items": [
    object({
      at: { type: "array", items: [string, { type: "number" }], additionalItems: false },
      items: { default: { items: [1] } },
    }),
    [{ at: ["x", 1] }],
    [{ at: [1, "x"] }, { at: ["x", 1, 2] }],
  ],
  "a tree": [
    object({ name: string, children: { type: "array", items: { $ref: "#" } } }, "name"),
    [{ name: "a", children: [{ name: "b" }] }],
    [{ name: "a", children: [{}] }],
  ],
}

test.for(Object.entries(CASES))("%s keeps its meaning as a plain object in 2020-12", ([, [schema, good, bad]]) => {
  const offered = offeredSchema({ $schema: "http://json-schema.org/draft-07/schema#", ...schema })
  const verdicts = (validate) => [...good, ...bad].map((input) => validate(input))
  const expected = [...good.map(() => true), ...bad.map(() => false)]

  expect(verdicts(new Ajv({ strict: false }).compile(schema))).toEqual(expected)
  expect(verdicts(new Ajv2020({ strict: false }).compile(offered))).toEqual(expected)
  expect(Object.keys(offered).filter((key) => /Of$|\$ref|\$schema/.test(key))).toEqual([])
})

test("the choice between alternatives is put into words", () => {
  expect(offeredSchema(CASES["oneOf with a tag"][0]).description).toBe(
    'Give exactly one of these sets: {kind: "get", id} or {kind: "all"}.',
  )
})

test("bounds in the style of draft 4 are rewritten", () => {
  const { properties } = offeredSchema(
    object({ n: { minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false } }),
  )
  expect(properties).toEqual({ n: { exclusiveMinimum: 0, maximum: 9 } })
})

test.for([
  null,
  "text",
  { $ref: "#/$defs/a", $defs: { a: { allOf: [{ $ref: "#/$defs/a" }] } } },
  { $ref: "#/nowhere" },
])("%j becomes an object without properties", (schema) =>
  expect(offeredSchema(schema)).toMatchObject({ type: "object", properties: {} }),
)
