import { expect, test } from "vitest"
import { asIntended } from "../../../src/domain/model/tool-input.ts"

const schema = {
  type: "object",
  properties: {
    text: { type: "string" },
    count: { type: "integer" },
    flag: { type: "boolean" },
    id: { anyOf: [{ type: "string" }, { type: "integer" }] },
    cleared: { type: ["string", "null"] },
    rows: { type: "array", items: { type: "object", properties: { count: { type: "integer" } } } },
    anything: {},
  },
}

test.for([
  [
    { count: "20", flag: "True" },
    { count: 20, flag: true },
  ],
  [{ rows: '[{"count": "1"}]' }, { rows: [{ count: 1 }] }],
  [{ count: null, text: null }, {}],
  ['{"count": "2"}', { count: 2 }],
])("%j is read as %j", ([given, meant]) => expect(asIntended(schema, given)).toEqual(meant))

test.for([
  { text: "20", id: "7", anything: "[1]", other: "true" },
  { text: "null", cleared: null },
  { count: "twenty", flag: "1", rows: "{}" },
  { count: "1.5" },
  { count: "9007199254740993" },
])("%j stays as it is", (given) => expect(asIntended(schema, given)).toEqual(given))
