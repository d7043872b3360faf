import assert from "node:assert/strict"
import { test } from "node:test"
import { receipt } from "../src/receipt.js"

test("lists the items and their total", () => {
  const items = [
    { name: "tea", cents: 240, quantity: 2 },
    { name: "bun", cents: 125, quantity: 1 },
  ]
  assert.equal(receipt(items), "2 x tea: $4.80\n1 x bun: $1.25\nTotal: $6.05")
})
