import { expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { lineSplitter, TOO_LONG } from "../../src/domain/lines.ts"
import { seeded } from "../support/seeded.ts"

const split = (chunks, maxBytes) => {
  const splitter = lineSplitter(maxBytes)
  return [...chunks.flatMap((chunk) => splitter.push(chunk)), ...splitter.end()]
}

it.prop(
  "lines do not depend on where the bytes were cut",
  [
    Schema.Array(Schema.Literals(["\n", "\n", "\r", "a", "é", "😀", "\u2028", "a longer piece"])),
    Schema.Array(Schema.Int),
  ],
  ([pieces, cuts]) => {
    const text = pieces.join("")
    const bytes = Buffer.from(text)
    const starts = [0, ...cuts.map((cut) => Math.abs(cut) % (bytes.length + 1))].toSorted((a, b) => a - b)
    const chunks = starts.map((start, index) => bytes.subarray(start, starts[index + 1]))
    const lines = text.split("\n").filter((line, index, all) => line !== "" || index < all.length - 1)
    expect(split(chunks, 16)).toEqual(lines.map((line) => (Buffer.byteLength(line) > 16 ? TOO_LONG : line)))
  },
  seeded(500),
)

it("a line at the limit passes, and one byte more does not", () => {
  expect(split([Buffer.from("abcd\nabc"), Buffer.from("de\nok\nabcde")], 4)).toEqual(["abcd", TOO_LONG, "ok", TOO_LONG])
})
