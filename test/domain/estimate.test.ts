import { expect, test } from "vitest"
import { estimate } from "../../src/domain/transcript/transcript.ts"

test("an image or a PDF in a result weighs what it takes of the window, not its bytes", () => {
  const data = "A".repeat(1_000_000)
  const content = [
    { type: "image", source: { data } },
    { type: "text", text: "A PDF.", pdf: { name: "a.pdf", pages: 2, data } },
  ]
  expect(estimate([{ type: "tool_result", tool_use_id: "1", content }])).toBe(6600)
})
