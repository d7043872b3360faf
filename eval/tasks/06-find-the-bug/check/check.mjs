import assert from "node:assert/strict"
import { pathToFileURL } from "node:url"

const { formatMoney } = await import(pathToFileURL("src/money.js"))
const { receipt } = await import(pathToFileURL("src/receipt.js"))
assert.deepEqual([0, 7, 50, 605, 1200, 99999].map((cents) => formatMoney(cents)), [
  "$0.00", "$0.07", "$0.50", "$6.05", "$12.00", "$999.99",
])
const items = [
  { name: "jam", cents: 301, quantity: 3 },
  { name: "egg", cents: 50, quantity: 2 },
]
assert.equal(receipt(items), "3 x jam: $9.03\n2 x egg: $1.00\nTotal: $10.03")
