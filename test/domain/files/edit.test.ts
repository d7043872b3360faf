import { expect, it } from "@effect/vitest"
import { Arbitrary, Result } from "effect"
import { diffOf } from "../../../src/domain/files/diff.ts"
import { replaceText } from "../../../src/domain/files/edit.ts"
import { keepLineEnds, toLf } from "../../../src/domain/files/line-ends.ts"
import { matchesOf } from "../../../src/domain/files/search.ts"
import { pick, textOf } from "../../support/generators.ts"

const arbitrary = { seed: 1, runs: 1500, size: 30 }
const PIECES = ["a", "b c", "\t", "  ", "\n", "\n", "\r\n", "\r\n", "\rx", "é", "$&", "$$", "\\", "日本", "😀"]
const part = textOf(PIECES, 0, 12)

it.prop(
  "an edit changes no character outside its match, and line ends need not match",
  { before: part, left: part, right: part, after: part, replacement: part },
  ({ before, left, right, after, replacement }) => {
    const lf = (text: string) => text.replaceAll("\r\n", "\n")
    const match = `${left}§${right}`
    const edit = { from: lf(match), to: lf(replacement), all: false }

    const text = Result.getOrThrow(replaceText(before + match + after, edit))

    const end = text.length - after.length
    expect([text.slice(0, before.length), lf(text.slice(before.length, end)), text.slice(end)]).toEqual([
      before,
      edit.to,
      after,
    ])
  },
  { arbitrary },
)

it.prop(
  "replace_all keeps all that lies between its matches",
  { gaps: Arbitrary.array(part, { minLength: 2, maxLength: 6 }), match: pick(["§\n§", "§\r\n§"]) },
  ({ gaps, match }) => {
    const result = replaceText(gaps.join(match), { from: "§\n§", to: "$1", all: true })
    expect(Result.getOrThrow(result)).toBe(gaps.join("$1"))
  },
  { arbitrary },
)

it("lines that stay inside a match keep their own line ends", () => {
  const result = replaceText("a\r\nb\nc\r\nd\n", { from: "a\nb\nc\nd", to: "a\nb\nC\nd", all: false })
  expect(Result.getOrThrow(result)).toBe("a\r\nb\nC\r\nd\n")
})

it("the diff of a large file holds only the region that changed", () => {
  const filler = "line\n".repeat(20_000)
  expect(diffOf("/f", `${filler}old\n${filler}`, `${filler}new\n${filler}`)).toMatchObject({
    line: 20_001,
    newText: "line\nline\nline\nnew\nline\nline\nline\n",
  })
})

it.prop(
  "the search finds what indexOf would",
  { text: textOf(["a", "b"], 0, 40), wanted: textOf(["a", "b"], 1, 5), overlapping: pick([true, false]) },
  ({ text, wanted, overlapping }) => {
    const expected = Array.from(
      text.matchAll(new RegExp(overlapping ? `(?=${wanted})` : wanted, "g")),
      ({ index }) => index,
    )
    expect([...matchesOf(text, wanted, { overlapping })]).toEqual(expected)
  },
  { arbitrary },
)

it.prop(
  "new text takes the line ends of the lines that it shares with the old",
  { start: part, old: part, next: part, end: part },
  ({ start, old, next, end }) => {
    const result = keepLineEnds(`${start}§${old}¶${end}`, toLf(`${start}§${next}¶${end}`))
    expect(toLf(result)).toBe(toLf(`${start}§${next}¶${end}`))
    expect(result.startsWith(start)).toBe(true)
    expect(result.endsWith(end.replace(/^[^\n]*\n?/, ""))).toBe(true)
  },
  { arbitrary },
)
