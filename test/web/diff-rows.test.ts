import { expect, test } from "vitest"
import { diffOf } from "../../src/domain/files/diff.ts"
import { diffRows } from "../../src/frontends/web/diff-rows.ts"

const drawn = (...args: Parameters<typeof diffRows>) =>
  diffRows(...args).map(
    ({ kind, number, parts }) =>
      `${kind} ${number} ${parts.map(({ text, changed }) => (changed ? `«${text}»` : text)).join("")}`,
  )
const lines = (count: number, word: string) => Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`).join("")

test("an insertion is marked as one piece, and a replacement word by word", () => {
  expect(drawn("sort()[0]\nlet a = 1\n", "sort((a, b) => a - b)[0]\nconst a = 2\n")).toEqual([
    "removed 1 sort()[0]",
    "removed 2 «let» a = «1»",
    "added 1 sort(«(a, b) => a - b»)[0]",
    "added 2 «const» a = «2»",
  ])
})

test("the region of a large file keeps the file's line numbers", () => {
  const before = lines(10_000, "line")
  const { oldText, newText, line } = diffOf("/a", before, before.replace("line 7000\n", ""))
  expect(drawn(oldText, newText, line).slice(2, 5)).toEqual([
    "same 6999 line 6999",
    "removed 7000 line 7000",
    "same 7000 line 7001",
  ])
})

test("a rewrite too large to compare still shows every line", () => {
  expect(diffRows(lines(3000, "old"), lines(3000, "new"))).toHaveLength(6000)
})
