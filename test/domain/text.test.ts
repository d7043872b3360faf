import { expect, it } from "@effect/vitest"
import { Schema } from "effect"
import { clip, head, inert, oneLine, settled, tail } from "../../src/domain/text.ts"
import { seeded } from "../support/seeded.ts"

const Pieces = Schema.Array(
  Schema.Literals(["😀", "a", " ", "\n", "\r", "\x1b", "[", "]", "31m", "\x07", "\x9b", "\u202e"]),
)

it.prop(
  "shortened text fits, and no character is cut in half",
  [Pieces, Schema.Natural],
  ([pieces, n]) => {
    const [text, max] = [pieces.join("").repeat(20), 60 + (n % 40)]
    for (const shorten of [head, tail, clip, oneLine]) {
      expect(shorten(text, max).length).toBeLessThanOrEqual(max)
      expect(shorten(text, max).isWellFormed()).toBe(true)
    }
  },
  seeded(),
)

it.prop(
  "inert text has nothing that a terminal would obey",
  [Pieces],
  ([pieces]) => {
    expect(inert(pieces.join(""))).toMatch(/^[😀a \n[\]31m]*$/u)
  },
  seeded(),
)

it("output is left as a terminal would show it", () => {
  expect(settled("\x1b]0;title\x07\x1b[31mred\x1b[0m\r\n10%\r100%\r\x1b[K\n")).toBe("red\n100%\n")
})
