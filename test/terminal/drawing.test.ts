import { visibleWidth } from "@mariozechner/pi-tui"
import { expect, test } from "vitest"
import { inert } from "../../src/domain/text.ts"
import { drawDiff } from "../../src/frontends/terminal/drawing/diff.ts"
import { drawItem } from "../../src/frontends/terminal/drawing/items.ts"
import { fold, spaced } from "../../src/frontends/terminal/drawing/layout.ts"
import { makeConversationView } from "../../src/frontends/terminal/session/conversation.ts"

const REPLY = `Title
=====

A paragraph
over two lines, with 日本語 and **bold**.
## Heading
1. one

2. two

   more of two
   - nested
   - [x] done

\`\`\`js
/* a

comment */
const a = "b"
\`\`\`

| a | b |
|---|---|
| 1 | 2 |

> quoted
>
> again

    indented

    code

---
Same.

Same.

Same.`

test.for([1, 3, 17, 100])("a reply that streams %i characters at a time looks as it does whole", (size) => {
  const { receive, view, transcript } = makeConversationView()
  const blocks = []
  for (let at = 0; at < REPLY.length; at += size) {
    receive({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: REPLY.slice(at, at + size) } })
    blocks.push(...transcript.settle(view(), 40))
  }
  expect(blocks.filter(({ lines }) => lines.length > 0).length).toBeGreaterThan(1)
  receive({ sessionUpdate: "session_info_update", _meta: { tandem: { running: false } } })
  blocks.push(...transcript.settle(view(), 40))

  const plainly = (lines) => lines.map((line) => inert(line).trimEnd())
  expect(plainly(spaced(blocks.map(({ lines }) => lines)))).toEqual(
    plainly(drawItem({ kind: "agent", text: REPLY }, 40)),
  )
})

test.for([2, 3, 10])("code folded to %i columns loses nothing", (width) => {
  const line = "rm  -rf 日本語 e\u0301 / tmp  "
  const rows = fold(line, width)
  expect(rows.join("")).toBe(line)
  expect(Math.max(...rows.map((row) => visibleWidth(row)))).toBe(width)
})

test("a diff of an excerpt has the file's line numbers", () => {
  const { lines } = drawDiff({ oldText: "a\nb\nc\n", newText: "a\nB\nc\n", firstChange: 100 }, 40)
  expect(lines.map(inert)).toEqual([" 99   a", "100 - b", "100 + B", "101   c"])
})

test("a file rewritten from end to end is still shown whole", () => {
  const file = (mark: string) => Array.from({ length: 2000 }, (_, index) => `${mark}${index}\n`).join("")
  const { lines, tally } = drawDiff({ oldText: file("a"), newText: file("b") }, 40)
  expect([lines.length, inert(tally)]).toEqual([4000, "+2000 -2000"])
})

test("a diff spells out each character that is drawn as nothing, a blank Braille cell too", () => {
  const { lines } = drawDiff({ oldText: "", newText: "a\u2800b\u202e\x1b" }, 40)
  expect(lines.map(inert)).toEqual(["1 + a<U+2800>b<U+202E>^[", "    (no line end)"])
})
