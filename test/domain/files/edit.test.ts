import { expect, it } from "@effect/vitest"
import { Arbitrary, Result, Schema } from "effect"
import { diffOf, replaceText } from "../../../src/domain/files/edit.ts"
import { decodeText, encodeText } from "../../../src/domain/files/text-file.ts"
import { pick, textOf } from "../../support/generators.ts"

const arbitrary = { seed: 1, runs: 1500, size: 30 }
const PIECES = ["a", "b c", "\t", "  ", "\n", "\n", "\r\n", "\r\n", "\rx", "é", "$&", "$$", "\\", "日本", "😀"]
const latin1 = (text: string) => Buffer.from(text.replace(/[^\t-\xff]/gu, "ü"), "latin1")
const utf16be = (text: string) => Buffer.from(text, "utf16le").swap16()
const FORMS = [
  { start: Buffer.from("é"), encode: (text: string) => Buffer.from(text) },
  { start: Buffer.from("\ufeff"), encode: (text: string) => Buffer.from(text) },
  { start: Buffer.of(0xff, 0xfe), encode: (text: string) => Buffer.from(text, "utf16le") },
  { start: Buffer.of(0xfe, 0xff), encode: utf16be },
  { start: latin1("é "), encode: latin1 },
  { start: Buffer.of(0xe9, 0x20, 0xc3, 0xa9), encode: (text: string) => Buffer.from(text) },
]
const lf = (text: string) => text.replaceAll("\r\n", "\n")
const part = textOf(PIECES, 0, 12)

it.prop(
  "an edit changes no byte outside its match",
  { form: pick(FORMS), before: part, left: part, right: part, after: part, replacement: part },
  ({ form: { start, encode }, before, left, right, after, replacement }) => {
    const [head, match, tail] = [Buffer.concat([start, encode(before)]), encode(`${left}§${right}`), encode(after)]
    const textOfPart = (bytes: Buffer) =>
      decodeText(Buffer.concat([start, bytes])).text.slice(decodeText(start).text.length)
    const file = decodeText(Buffer.concat([head, match, tail]))
    const [from, to] = [lf(textOfPart(match)), lf(textOfPart(encode(replacement)))]

    const text = Result.getOrThrow(replaceText(file.text, { from, to, all: false }))
    const bytes = Result.getOrThrow(encodeText({ ...file, text }))

    expect(bytes.subarray(0, head.length)).toEqual(head)
    expect(bytes.subarray(bytes.length - tail.length)).toEqual(tail)
    expect(lf(textOfPart(bytes.subarray(head.length, bytes.length - tail.length)))).toBe(to)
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

it.prop(
  "any bytes that decode as text encode to the same bytes",
  { start: pick(FORMS.map(({ start }) => start)), rest: Schema.Uint8Array },
  ({ start, rest }) => {
    const bytes = Buffer.concat([start, rest])
    const file = decodeText(bytes)
    if (file) expect(Result.getOrThrow(encodeText(file))).toEqual(bytes)
    else expect(bytes).toContain(0)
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
