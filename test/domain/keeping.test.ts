import { expect, test } from "vitest"
import { earlierPrompts } from "../../src/domain/transcript/keeping.ts"

const wordsOf = (...texts: Array<string>) => texts.reduce((earlier, text) => ({ text, earlier }), undefined)

test("a long prompt loses its middle, so that the short ones stay whole", () => {
  const [long, short] = earlierPrompts(wordsOf(`Start ${"x".repeat(90_000)} end`, "Use tabs."), 1000)
  expect([long.length <= 4000, /^Start[^]*left out[^]*end$/.test(long), short]).toEqual([true, true, "Use tabs."])
})

test("of too many prompts, the first and the newest stay", () => {
  const texts = Array.from({ length: 500 }, (_, n) => `Prompt ${n}.`)
  const kept = earlierPrompts(wordsOf(...texts), 100)
  expect(kept).toEqual([texts[0], ...texts.slice(1 - kept.length)])
  expect(kept.join("").length).toBeLessThanOrEqual(400)
})
