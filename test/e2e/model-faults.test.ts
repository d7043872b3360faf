import { once } from "node:events"
import { expect } from "vitest"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const PIXEL = {
  type: "image",
  mimeType: "image/png",
  data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
}

const invalid = (message: string) => ({ error: { status: 400, type: "invalid_request_error", message } })
const busy = (status: number, headers: Record<string, string>) => ({ error: { status, message: "Busy", headers } })

/** Refuses each request that holds `poison`, naming the place as the API does. */
const refusing =
  (poison: string, complaint: (message: number, block: number) => string) =>
  ({ messages }) => {
    const holds = (value) => JSON.stringify(value).includes(poison)
    const at = messages.findIndex(holds)
    return at < 0 ? "Fine." : invalid(complaint(at, messages[at].content.findIndex(holds)))
  }

test.for(["reset", "end", "overloaded"] as const)(
  "a stream that breaks (%s) is retried in the open, and no tool runs twice",
  async (breaks, { box }) => {
    const editor = await box.editor()
    box.model.will(call("bash", { command: "echo ran >> runs" }), { text: "Lost words", breaks }, "Whole.")
    expect(await editor.prompt()).toBe("end_turn")
    expect(editor.text()).toMatch(/Retrying in 1 s \(1 of \d+\)\.\s+Whole\.$/)
    expect(box.read("runs")).toBe("ran\n")
    await editor.prompt()
    expect(box.model.sent()).not.toMatch(/Lost words|Retrying/)
  },
)

test("a long wait is shown with its cause, and can be cancelled", async ({ box }) => {
  const editor = await box.editor({ capabilities: { session: { notices: {} } } })
  box.model.will(busy(429, { "retry-after": "300" }))
  const turn = editor.prompt()
  const { title } = await editor.until(() => editor.updates("notice")[0])
  expect(title).toMatch(/429.*Busy.*Retrying in 300 s/)
  await editor.cancel()
  expect(await turn).toBe("cancelled")
  expect(await editor.prompt()).toBe("end_turn")
})

test("cancelling in mid-thought aborts the request and stores no unsigned thinking", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ thinking: "Unsigned", breaks: "hang" })
  const [turn, aborted] = [editor.prompt(), once(box.model, "aborted")]
  await editor.until(() => editor.text("agent_thought_chunk"))
  await editor.cancel()
  expect(await turn).toBe("cancelled")
  await aborted
  await editor.prompt()
  expect(box.model.sent()).not.toContain("Unsigned")
})

test.for([
  ["a lack of permission", { error: { status: 403, message: "Not in your region" } }, -32603, "your region", 1],
  ["a spent quota", { error: { status: 429, type: "insufficient_quota" } }, -32603, "credit", 1],
  ["a wait of a day", busy(429, { "retry-after": "86400" }), -32603, "86400 s", 1],
  ["an order not to retry", busy(500, { "x-should-retry": "false" }), -32603, "Busy", 1],
  ["an unknown model", { error: { status: 404, message: "model: nope" } }, -32603, "model: nope", 1],
  ["a refused key", { error: { status: 401 } }, -32000, "tandem login", 1],
])("%s is an error in the provider's words", async ([, reply, code, words, requests], { box }) => {
  const editor = await box.editor()
  box.model.otherwise = reply
  await expect(editor.prompt()).rejects.toMatchObject({ code, message: expect.stringContaining(words) })
  expect(box.model.requests).toHaveLength(requests)
  box.model.otherwise = "Back."
  expect(await editor.prompt()).toBe("end_turn")
})

test.for([
  ["stop_sequence", "end_turn", 1],
  ["a_reason_from_the_future", "end_turn", 1],
  ["tool_use", "end_turn", 1],
  ["max_tokens", "end_turn", 2],
  ["pause_turn", "end_turn", 2],
  ["model_context_window_exceeded", "end_turn", 2],
])("text that stops for %s ends the turn with %s", async ([stop, reason, requests], { box }) => {
  const editor = await box.editor()
  box.model.will({ text: "Some text.", stop })
  expect(await editor.prompt()).toBe(reason)
  expect(box.model.requests).toHaveLength(requests)
  expect(box.model.summaries).toHaveLength(stop.includes("window") ? 1 : 0)
})

test("a refused turn runs nothing and is left out of later requests", async ({ box }) => {
  const editor = await box.editor()
  box.model.will("Hello.", { ...call("bash", { command: "touch ran" }), stop: "refusal" })
  await editor.prompt("Kept")
  expect(await editor.prompt("Dropped")).toBe("refusal")
  await editor.prompt("Next")
  expect(box.exists("ran")).toBe(false)
  expect(box.model.sent()).toContain("Kept")
  expect(box.model.sent()).not.toContain("Dropped")
})

test("after a refusal the user is told why, and the model which files the turn had changed", async ({ box }) => {
  const editor = await box.editor()
  box.model.will(call("write", { path: "made.txt", content: "Dropped" }), { refusal: "It looks like malware." })
  expect(await editor.prompt("Dropped")).toBe("refusal")
  await editor.prompt("Next")

  expect(editor.text()).toContain("It looks like malware.")
  expect(box.model.sent()).toContain(box.path("made.txt"))
  expect(box.model.sent()).not.toContain("Dropped")
})

test.for([
  ["max_tokens", "Split the work", "max_tokens"],
  ["schema_enforcement_failed", "schema", "max_turn_requests"],
])("a call that stops for %s is not run, and repeats are capped", async ([stop, advice, reason], { box }) => {
  const editor = await box.editor()
  box.model.otherwise = { ...call("write", { path: "cut", content: "half" }), stop }
  expect(await editor.prompt()).toBe(reason)
  expect(box.exists("cut")).toBe(false)
  expect(box.model.requests).toHaveLength(3)
  expect(box.model.results()[0]).toEqual({ failed: true, text: expect.stringContaining(advice) })
})

test("blank replies, blank prompts and broken emoji leave the session usable", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ text: ["\ud83d", "\ude00"] }, {}, " \n", { thinking: "Only this." }, "Cut \ud83d")
  for (const prompt of ["Smile", " ", "Half \ud83d", [], "More", "Last"]) {
    expect(await editor.prompt(prompt)).toBe("end_turn")
  }
  expect(editor.text()).toMatch(/^😀/)
})

test.for([
  ["an image that the API refuses", (message) => invalid(`messages.${message}.content.0.image: Could not process`)],
  ["a body that is too large", () => ({ error: { status: 413, type: "request_too_large" } })],
])("%s is taken out once and for all", async ([, refuse], { box }) => {
  const editor = await box.editor()
  box.model.otherwise = ({ messages }) => (JSON.stringify(messages).includes(PIXEL.data) ? refuse(0) : "Fine.")
  expect(await editor.prompt([{ type: "text", text: "See this" }, PIXEL])).toBe("end_turn")
  await editor.prompt()
  expect(box.model.requests).toHaveLength(3)
  expect(box.model.sent()).toContain("See this")
  expect(editor.text()).toContain("without the images")
})

test("a refused signature costs only the thinking", async ({ box }) => {
  const editor = await box.editor()
  box.model.will({ thinking: "Stale", text: "Kept." })
  box.model.otherwise = refusing(
    "Stale",
    (at) => `messages.${at}.content.0: Invalid \`signature\` in \`thinking\` block`,
  )
  await editor.prompt()
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.sent()).toContain("Kept.")
})

test("a refused block costs only that block", async ({ box }) => {
  box.write("bad.txt", "poison")
  box.write("good.txt", "wholesome")
  const editor = await box.editor()
  box.model.will({ calls: ["good.txt", "bad.txt"].map((path) => ({ name: "read", input: { path } })) })
  box.model.otherwise = refusing("poison", (message, block) => `messages.${message}.content.${block}: no`)
  expect(await editor.prompt()).toBe("end_turn")
  expect(box.model.results().map(({ text }) => text)).toEqual([
    expect.stringContaining("wholesome"),
    expect.stringContaining("Removed"),
  ])
})

test("instructions that shared a refused message are told again", async ({ box }) => {
  box.write("AGENTS.md", "Use tabs.")
  const editor = await box.editor()
  box.model.otherwise = refusing("poison", (message) => `messages.${message}: no`)
  await editor.prompt("poison")
  await editor.prompt()
  expect(box.model.sent()).toContain("Use tabs.")
})

test("a repair that does not help is not kept", async ({ box }) => {
  const editor = await box.editor()
  box.model.otherwise = invalid("messages.0: this server is misconfigured")
  await expect(editor.prompt("Precious")).rejects.toThrow("misconfigured")
  expect(box.model.requests).toHaveLength(2)
  box.model.otherwise = "Mended."
  await editor.prompt()
  expect(box.model.sent()).toContain("Precious")
})

test("cost is reported only while every request had a price", async ({ box }) => {
  box.settings({ prices: { priced: { input: 1000, output: 20_000, cacheRead: 0, cacheWrite: 0 } } })
  const editor = await box.editor({ args: ["--model", "priced"] })
  await editor.prompt()
  await editor.prompt()
  await editor.send("session/set_config_option", { configId: "model", value: "claude-sonnet-5-6" })
  await editor.prompt()
  expect(editor.updates("usage_update").map(({ cost }) => cost?.amount)).toEqual([0.2, 0.4, undefined])
})
