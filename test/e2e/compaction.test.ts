import { expect } from "vitest"
import { bash, read, write } from "../support/calls.ts"
import { call, type Reply } from "../support/model-server.ts"
import { test } from "../support/test.ts"
import { say } from "../support/undo.ts"

const TOO_LONG = { error: { status: 400, message: "prompt is too long: 250000 tokens > 200000 maximum" } }

/** The reply, with the request's true size. */
const weighed = (reply: Reply) => (request) => ({ ...reply, inputTokens: JSON.stringify(request).length >> 2 })
const lastUsed = (editor) => editor.updates("usage_update").at(-1).used

test("a filling window is compacted in mid-turn, keeping the request, the instructions and the view", async ({
  box,
}) => {
  box.write("AGENTS.md", "Use tabs.")
  const editor = await box.editor()
  box.model.will("Old answer.", { thinking: "Hm.", ...call("glob", { pattern: "*" }), inputTokens: 170_000 })
  await editor.prompt("Old question")
  await editor.prompt("The request in hand")

  expect(box.model.sent()).toMatch(/A summary\..*The request in hand.*Use tabs/)
  expect(box.model.sent()).not.toContain("Old answer")
  expect(editor.updates("usage_update").map(({ used }) => used)).toEqual([100, 170_000, expect.any(Number), 100])
  const reader = await box.editor({ session: { sessionId: editor.sessionId } })
  expect(reader.text()).toMatch(/^Old answer\.\s+Compacting/)
  expect(reader.text()).not.toContain("A summary")
})

test("a history too large for one summary is compacted in pieces, between whole exchanges", async ({ box }) => {
  const editor = await box.editor()
  const names = Array.from({ length: 8 }, (_, n) => `part-${n}`)
  for (const name of names) box.write(name, `in ${name} ${"word ".repeat(300)}`)
  const accepted = []
  box.model.summary = ({ messages: [{ content }] }) =>
    content[0].text.length > 6000 ? TOO_LONG : `Summary ${accepted.push(content[0].text)}.`
  box.model.will(...names.map((path) => call("read", { path })), TOO_LONG)

  expect(await editor.prompt("Read them all")).toBe("end_turn")
  expect(accepted.length).toBeGreaterThan(2)
  for (const name of names) {
    expect(accepted.filter((text) => text.includes(`"${name}"`))).toEqual([expect.stringContaining(`in ${name}`)])
  }
  expect(accepted[1]).toContain("Summary 1.")
  expect(box.model.sent()).toMatch(new RegExp(`Summary ${accepted.length}\\..*Read them all`))
})

test("a prompt larger than the window fails alone", async ({ box }) => {
  const editor = await box.editor()
  box.model.otherwise = ({ messages }) => (JSON.stringify(messages).length > 50_000 ? TOO_LONG : "Fine.")
  await expect(editor.prompt("word ".repeat(20_000))).rejects.toThrow("too long")
  expect(await editor.prompt("Something small")).toBe("end_turn")
})

test("a summary that fails keeps the history, and one that is refused leaves an excerpt", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ text: "Worth keeping.", inputTokens: 190_000 }, "Still here.", TOO_LONG)
  box.model.summary = {}
  await editor.prompt()
  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.text()).toContain("was not compacted")
  expect(box.model.requests.at(-1).messages).toHaveLength(3)

  box.model.summary = { stop: "refusal" }
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.requests.at(-1).messages[0].content[0].text).toMatch(/replaced by this summary[^]*Worth keeping/)
})

test.for(["max_tokens", "model_context_window_exceeded", "pause_turn", "refusal", "content_filter"])(
  "a summary that stops with %s does not replace the history",
  async (stop, { box }) => {
    const editor = await box.editor()
    box.model.will("Worth keeping.")
    box.model.summary = { text: "The user beg", stop }
    await editor.prompt()
    await expect(editor.prompt("/compact")).rejects.toThrow(/cut off|refused/)
    await editor.prompt()
    expect(box.model.requests.at(-1).messages).toHaveLength(3)
  },
)

test("a summary that runs out of room is asked for once more, shorter, and not at every step", async ({ box }) => {
  const editor = await box.editor()
  const step = { ...call("glob", { pattern: "*" }), inputTokens: 170_000 }
  box.model.will(step, step, step)
  box.model.summary = { text: "The user beg", stop: "max_tokens" }
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.summaries.map((request) => JSON.stringify(request).includes("Keep it under"))).toEqual([false, true])
})

test("old results are dropped in one batch, with no summary, and stay dropped after a restart", async ({ box }) => {
  const names = Array.from({ length: 18 }, (_, n) => `part-${n}`)
  for (const name of names) box.write(name, `in ${name}.\n${`${"word ".repeat(100)}\n`.repeat(80)}`)
  const editor = await box.editor()
  box.model.will(...names.map((name) => weighed({ thinking: "Hm.", ...read(name) })))
  expect(await editor.prompt()).toBe("end_turn")

  expect(box.model.summaries).toEqual([])
  expect(editor.text().match(/no longer sent \d+ old results/g)).toHaveLength(1)
  const kept = box.model.results().map(({ text }) => text.includes("in part-"))
  expect([kept[0], kept.at(-1), kept.join().includes("true,false")]).toEqual([false, true, false])
  editor.agent.stdin.end()
  await editor.agent.ended
  await (await box.editor({ session: { sessionId: editor.sessionId } })).prompt()
  expect(box.model.results().map(({ text }) => text.includes("in part-"))).toEqual(kept)
})

test("a compaction keeps the user's words, the plan, the changed files and the latest exchange", async ({ box }) => {
  const editor = await box.editor({ args: ["--yes"] })
  box.model.will(bash("echo 1 > by-command"), "EARLY-REPLY")
  await editor.prompt("Never touch the schema.")
  await editor.prompt("TAKEN-BACK")
  await editor.prompt("/undo")
  await editor.prompt("/usage")
  const plan = call("plan", { entries: [{ content: "Port the parser", status: "in_progress" }] })
  box.model.will(plan, write("by-tool", "x"), bash("true"), { ...bash("echo LATEST"), inputTokens: 170_000 })
  await editor.prompt("Go on with it.")
  await editor.prompt("/compact")
  await editor.prompt("And then?")

  const opening = JSON.stringify(box.model.requests.at(-1).messages[0])
  expect(opening).toMatch(/Never touch the schema.*Go on with it.*in_progress. Port the parser.*by-tool, by-command/)
  expect(box.model.sent()).not.toMatch(/EARLY-REPLY|TAKEN-BACK|\/usage/)
  expect(JSON.stringify(box.model.requests.at(-2).messages.at(-1))).toContain("LATEST")
})

test("a mode that a kept exchange speaks of is still taken back", async ({ box }) => {
  const editor = await box.editor()
  for (let turn = 0; turn < 4; turn++) await editor.prompt()
  await editor.request("session/set_mode", { sessionId: editor.sessionId, modeId: "plan" })
  await editor.prompt()
  await editor.request("session/set_mode", { sessionId: editor.sessionId, modeId: "default" })
  await editor.prompt("/compact")
  await editor.prompt()
  expect(box.model.sent()).toMatch(/A summary.*Plan mode is on.*Plan mode is off/)
})

test("a compaction that frees nothing is not repeated, and the user is told once what fills the window", async ({
  box,
}) => {
  const editor = await box.editor()
  box.model.will(...Array.from({ length: 6 }, (_, n) => ({ ...read(`file-${n}`), inputTokens: 170_000 })))
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.summaries).toHaveLength(1)
  expect(editor.text().match(/would not make room\. What fills.*Tools: [\d,]+/g)).toHaveLength(1)
})

test("instructions that leave no room fail with their size, and cost no summary", async ({ box }) => {
  box.write("AGENTS.md", "A rule.\n".repeat(20_000))
  const editor = await box.editor()
  box.model.otherwise = { overflows: 32_000 }
  await expect(editor.prompt()).rejects.toThrow(/too long.*tokens: Instructions and project facts: [\d,]+/)
  expect(box.model.summaries).toEqual([])
})

test("the context figure follows /undo, /redo and /compact at once, and /usage breaks it down", async ({ box }) => {
  box.write("big", "line\n".repeat(1500))
  const editor = await box.editor()
  box.model.will({ text: "One.", inputTokens: 9000 }, read("big"), { text: "Two.", inputTokens: 90_000 })
  await editor.prompt()
  await editor.prompt()
  expect(await say(editor, "/usage")).toMatch(/90,005 of 200,000.*\n  - Tool results: about [\d,]+\n  - Tools: /)

  await editor.prompt("/undo")
  expect(lastUsed(editor)).toBe(9005)
  await editor.prompt("/redo")
  expect(lastUsed(editor)).toBe(90_005)
  await editor.prompt("/compact")
  const estimated = lastUsed(editor)
  box.model.will(weighed({ text: "Three." }))
  await editor.prompt()
  expect(estimated / lastUsed(editor)).toBeCloseTo(1, 0)
})

test("text that takes a token for each character leaves less to be kept, so that the request still fits", async ({
  box,
}) => {
  const editor = await box.editor()
  box.model.otherwise = (request) => {
    const inputTokens = JSON.stringify(request).length
    return inputTokens > 200_000 ? { overflows: 200_000 } : { text: "Fine.", inputTokens }
  }
  await editor.prompt(`Start ${"古".repeat(60_000)}`)
  expect(await editor.prompt("新".repeat(160_000))).toBe("end_turn")
  expect([box.model.summaries.length, box.model.sent().includes("Start 古")]).toEqual([1, true])
})
