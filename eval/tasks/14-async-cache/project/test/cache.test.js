import assert from "node:assert/strict"
import { test } from "node:test"
import { createCache } from "../src/cache.js"

test("callers share one load", async () => {
  let loads = 0
  const cache = createCache({ load: async (key) => `${key}${++loads}` })
  assert.deepEqual(await Promise.all([cache.get("a"), cache.get("a")]), ["a1", "a1"])
  assert.equal(await cache.get("a"), "a1")
})
