import { posix } from "node:path"
import { expect, test } from "vitest"
import { join } from "../../src/domain/path.ts"

const PARTS = ["", "/", ".", "..", "...", "a", "a/", "/a", ".a", "a.", "./a", "a/..", "a//b", "a/./b", "../a"]

test("any three parts are joined as Node joins them", () => {
  const triples = PARTS.flatMap((a) => PARTS.flatMap((b) => PARTS.map((c) => [a, b, c])))
  expect(triples.map((parts) => join(...parts))).toEqual(triples.map((parts) => posix.join(...parts)))
})
