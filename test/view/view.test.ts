import { expect, test } from "vitest"
import { applyUpdates, emptyView } from "../../src/frontends/view/view.ts"

const chunk = (kind: string, text: string) => ({ sessionUpdate: `${kind}_chunk`, content: { type: "text", text } })
const mark = (tandem: object) => ({ sessionUpdate: "session_info_update", _meta: { tandem } })

const TURN = [
  mark({ running: true }),
  chunk("user_message", "Fix it."),
  chunk("agent_thought", "Hm"),
  chunk("agent_message", "Look"),
  chunk("agent_message", "ing."),
  { sessionUpdate: "tool_call", toolCallId: "a", title: "ls", status: "pending" },
  { sessionUpdate: "tool_call_update", toolCallId: "a", status: "failed" },
  mark({ running: false, stopReason: "cancelled" }),
]

test("chunks join, cards update in place, and an early stop is said", () => {
  expect(applyUpdates(emptyView, TURN)).toMatchObject({
    running: false,
    items: [
      { kind: "user", prompt: [{ text: "Fix it." }] },
      { kind: "thought", text: "Hm" },
      { kind: "agent", text: "Looking." },
      { kind: "call", call: { title: "ls", status: "failed" } },
      { kind: "notice", text: "Stopped." },
    ],
  })
})

test("the view is the same however the updates are batched, and earlier views are untouched", () => {
  const whole = applyUpdates(emptyView, TURN)
  for (let cut = 0; cut <= TURN.length; cut++) {
    const first = applyUpdates(emptyView, TURN.slice(0, cut))
    const before = structuredClone(first)
    expect(applyUpdates(first, TURN.slice(cut))).toEqual(whole)
    expect(first).toEqual(before)
  }
})

test("prompts of two turns stay apart", () => {
  const turn = (text: string) => [mark({ running: true }), chunk("user_message", text), mark({ running: false })]
  expect(applyUpdates(emptyView, [...turn("one"), ...turn("two")]).items).toHaveLength(2)
})

test("steering in mid-reply waits for the reply's end, and splits nothing", () => {
  const during = applyUpdates(emptyView, [
    chunk("agent_message", "```\n"),
    chunk("user_message", "Briefly."),
    chunk("agent_message", "```"),
  ])
  expect([during.items.length, during.steering]).toMatchObject([1, [{ text: "Briefly." }]])
  const after = applyUpdates(during, [
    { sessionUpdate: "usage_update", used: 1, size: 9 },
    chunk("agent_message", "Yes."),
  ])
  expect(after).toMatchObject({ steering: [], items: [{ text: "```\n```" }, { kind: "user" }, { text: "Yes." }] })
})
