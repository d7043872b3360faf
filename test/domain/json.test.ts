import { expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { jsonLine } from "../../src/domain/json.ts"
import { MAX_LINE_BYTES } from "../../src/domain/limits.ts"
import { seeded } from "../support/seeded.ts"

const throwing = () => {
  throw new Error("No")
}
const circle = { self: {} }
circle.self = circle

const AWKWARD = [
  ["NaN", NaN, null],
  ["an infinity", -Infinity, null],
  ["undefined", undefined, null],
  ["a BigInt", 2n ** 64n, "18446744073709551616"],
  ["a symbol", Symbol("s"), "Symbol(s)"],
  ["a function", throwing, "[function]"],
  ["a map", new Map(), "[object Map]"],
  ["an error", new Error("Why"), "Why"],
  ["an invalid date", new Date(NaN), null],
  ["lone surrogates", { "\ud800": "\udc00" }, { "\ufffd": "\ufffd" }],
  ["line separators", "\u2028\u2029\n", "\u2028\u2029\n"],
  ["a cycle", circle, { self: "[circular]" }],
  ["toJSON", { toJSON: throwing }, { toJSON: "[function]" }],
  ["a proxy that throws", new Proxy({}, { ownKeys: throwing }), "[unreadable]"],
  ["a vast sparse array", Object.assign([], { length: 2 ** 32 - 1 }), "[too long]"],
] as const

for (const [name, value, written] of AWKWARD) {
  it(`${name} is written as plain JSON`, () => expect(JSON.parse(jsonLine([value]))).toEqual([written]))
}

it("values past the limits become markers", () => {
  expect(jsonLine(JSON.parse("[".repeat(100_000) + "]".repeat(100_000)))).toContain("[too deep]")
  expect(jsonLine(["x".repeat(MAX_LINE_BYTES + 1), "kept"])).toBe('["[too long]","kept"]')
})

it.prop(
  "any nesting of awkward values gives one well-formed line",
  [Schema.Array(Schema.Tuple([Schema.String, Schema.Natural]))],
  ([steps]) => {
    const line = jsonLine(steps.reduce((inner, [key, n]) => ({ [key]: [inner, AWKWARD[n % AWKWARD.length][1]] }), {}))
    expect(line).not.toMatch(/[\n\r\u2028\u2029]/)
    JSON.parse(
      line,
      (key, value) => (expect(`${key} ${typeof value === "string" && value}`.isWellFormed()).toBe(true), value),
    )
  },
  seeded(),
)

it.prop(
  "plain JSON is kept as it is",
  [Schema.Json],
  ([value]) => {
    const plain = JSON.stringify(value)
    if (!/\\ud[89a-f]/.test(plain)) expect(JSON.parse(jsonLine(value))).toEqual(JSON.parse(plain))
  },
  seeded(),
)
