import { expect, test } from "vitest"
import { diffOf } from "../../src/domain/files/diff.ts"
import { diffRows } from "../../src/frontends/view/diff-rows.ts"
import { type Change, patchOf } from "../../src/frontends/view/patch.ts"

const drawn = (change: Change) =>
  diffRows(patchOf(change)).map(
    ({ kind, number, parts }) =>
      `${kind} ${number} ${parts.map(({ text, changed }) => (changed ? `«${text}»` : text)).join("")}`,
  )
const lines = (count: number, word: string) => Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`).join("")
const sent = (before: string, after: string): Change => {
  const diff = diffOf("/a", before, after)
  return { ...diff, firstChange: diff.line }
}

test("an insertion is marked as one piece, and a replacement word by word", () => {
  expect(drawn({ oldText: "sort()[0]\nlet a = 1\n", newText: "sort((a, b) => a - b)[0]\nconst a = 2\n" })).toEqual([
    "removed 1 sort()[0]",
    "removed 2 «let» a = «1»",
    "added 1 sort(«(a, b) => a - b»)[0]",
    "added 2 «const» a = «2»",
  ])
})

test("the region of a large file keeps the file's line numbers", () => {
  const before = lines(10_000, "line")
  expect(drawn(sent(before, before.replace("line 7000\n", ""))).slice(2, 5)).toEqual([
    "same 6999 line 6999",
    "removed 7000 line 7000",
    "same 7000 line 7001",
  ])
})

test("a rewrite too large to compare still shows every line", () => {
  expect(drawn({ oldText: lines(3000, "old"), newText: lines(3000, "new") })).toHaveLength(6000)
})

test("the final newline of a large file changes on its last line", () => {
  const before = lines(10_000, "line")
  expect(drawn(sent(before, before.trimEnd())).slice(-2)).toEqual([
    "removed 10000 line 10000",
    "added 10000 line 10000",
  ])
})

test("changes far apart reach an editor as those parts alone, and our own front ends with their line numbers", () => {
  const before = lines(40_000, "a longer line")
  const change = sent(before, `first\n${before}last\n`)
  expect(change.newText).toBe(`first\n${lines(3, "a longer line")}…\n${before.slice(-60)}last\n`)
  expect(drawn(change).filter((row) => !row.startsWith("same"))).toEqual([
    "added 1 first",
    "gap undefined ",
    "added 40002 last",
  ])
})

test("a change that is too large to send whole says so", () => {
  const before = lines(120_000, "line")
  expect(sent(before, `first\n${before}last\n`).note).toContain("Too large to show whole")
})
