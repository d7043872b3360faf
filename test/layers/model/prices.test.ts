import { expect, test } from "vitest"
import { routeOf } from "../../../src/domain/model/provider.ts"
import { TABLE } from "../../../src/layers/model/model-table.ts"
import { lookUp, priceAt } from "../../../src/layers/model/prices.ts"
import { providersOf } from "../../../src/layers/model/providers.ts"

const providers = providersOf({ gateway: { baseUrl: "https://gateway.test/v1" } }, {})

const priceOf = (model, occasion = {}) => {
  const entry = lookUp(TABLE, routeOf(model, providers))
  return entry && priceAt(entry, { day: "2026-12-01", inputTokens: 1000, hourCache: false, ...occasion })
}

test("a model has its price under a dated id, and through a gateway", () => {
  expect(priceOf("claude-sonnet-4-5-20250929")).toEqual({ input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 })
  expect(priceOf("gateway/gpt-5.4")).toEqual(priceOf("openai/gpt-5.4"))
})

test("a long request and the hour's cache have their own prices", () => {
  expect([1000, 300_000].map((inputTokens) => priceOf("openai/gpt-5.4", { inputTokens }).input)).toEqual([2.5, 5])
  expect(priceOf("claude-sonnet-4-5", { hourCache: true }).cacheWrite).toBe(6)
})

test.for(["claude-opus-5-9", "openai/gpt-5.4-next", "openai/claude-sonnet-4-5", "gateway/constructor"])(
  "%s does not get the price of a model with a similar name",
  (model) => expect(priceOf(model)).toBeUndefined(),
)

test("each model that a built-in provider suggests is one that the table knows", () => {
  const suggested = providers.slice(1).flatMap(({ name, suggested: models }) => models.map(({ id }) => `${name}/${id}`))
  expect(suggested.filter((model) => !priceOf(model))).toEqual([])
})
