import assert from "node:assert/strict"
import { pathToFileURL } from "node:url"

const { sum } = await import(pathToFileURL("sum.js"))
assert.equal(sum([1, 2, 3]), 6)
assert.equal(sum([10, -4, 5, 9]), 20)
assert.equal(sum([7]), 7)
assert.equal(sum([]), 0)
