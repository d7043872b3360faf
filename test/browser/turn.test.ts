import { expect } from "vitest"
import { never, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { button, conversation, gate, message, question, say, shows, test, texts } from "./test.ts"

const ASK = "session/request_permission"

test("an editor's turn is shown on a phone, and its command is approved from there", async ({ box, visit }) => {
  box.write("median.mjs", "export const median = (numbers) => numbers.toSorted()[numbers.length >> 1]\n")
  box.model.will(
    { thinking: "Look at the file first.", ...call("read", { path: "median.mjs" }) },
    {
      text: "It sorts **as text**.",
      ...call("edit", { path: "median.mjs", old_string: "toSorted()", new_string: "toSorted((a, b) => a - b)" }),
    },
    call("bash", { command: "echo started; until [ -e go ]; do sleep 0.05; done; echo finished" }),
    "All good.",
  )
  const editor = await box.editor()
  editor.answers[ASK] = ({ toolCall }) => (toolCall.kind === "edit" ? select("allow")() : never())
  const turn = editor.prompt("Fix the median.")
  await editor.until(() => editor.questions().length === 2)

  const page = await visit()
  await expect.poll(() => page.title()).toBe("(1) Needs an answer · Tandem")
  await page.getByRole("link", { name: "Fix the median. Needs answer" }).tap()
  await texts(question(page).locator("pre")).toEqual([expect.stringContaining("echo started")])
  await texts(page.locator(".markdown strong")).toEqual(["as text"])
  await texts(page.locator(".diff .added b")).toEqual([expect.stringContaining("(a, b) => a - b")])
  expect(await page.getByText("Look at the file first.").count()).toBe(0)
  expect(await page.getByRole("meter", { name: "Context used" }).getAttribute("aria-valuetext")).toMatch(/^100 of/)
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390)

  await button(page, "Allow").tap()
  await texts(page.locator(".execute .output")).toEqual(["started"])
  box.write("go", "")
  expect(await turn).toBe("end_turn")
  await shows(page, "All good.")
  await texts(page.locator(".execute .output")).toEqual([expect.stringContaining("started\nfinished")])
  await expect.poll(() => page.title()).toBe("Fix the median. · Tandem")
  await button(page, "Thinking").tap()
  await shows(page, "Look at the file first.")
})

test("a question answered elsewhere disappears", async ({ box, visit }) => {
  const answered = gate()
  box.model.will(call("bash", { command: "touch made" }), { text: ["Going on.", never] })
  const editor = await box.editor()
  editor.answers[ASK] = () => answered.wait().then(select("reject"))
  editor.prompt().catch(() => {})
  await editor.until(() => editor.questions().length === 1)
  const page = await visit({ session: editor.sessionId })
  await question(page).waitFor()

  answered.open()
  await question(page).waitFor({ state: "detached" })
  await shows(page, "Rejected.")
  expect(await page.title()).not.toContain("Needs an answer")
  expect(box.exists("made")).toBe(false)
})

test("a session is started, configured, prompted, stopped and deleted", async ({ box, visit }) => {
  box.model.models = [{ id: "claude-other", display_name: "Other", type: "model" }]
  box.model.will("Hello.", { text: ["Thinking hard", never] })
  const page = await visit()
  await button(page, "New session").tap()
  await page.getByLabel("Folder").fill(box.path("missing"))
  await button(page, "Start").tap()
  await texts(page.getByRole("alert")).toEqual([`The folder ${box.path("missing")} does not exist.`])
  await page.getByLabel("Folder").fill(box.cwd)
  await button(page, "Start").tap()

  await page.getByLabel("Mode", { exact: true }).selectOption("Plan")
  await texts(page.locator(".picker.mode > span")).toEqual(["Plan"])
  await say(page, "First.")
  await shows(page, "Hello.")
  await page.reload()
  await page.getByLabel("Model", { exact: true }).selectOption("claude-other")
  await texts(page.locator(".picker > span")).toEqual(["Plan", "Other", "Effort"])
  await say(page, "Second.")
  await shows(page, "Thinking hard")
  expect(box.model.requests.at(-1).model).toBe("claude-other")
  await button(page, "Stop").tap()
  await shows(page, "Stopped.")
  await texts(page.locator(".user p")).toEqual(["First.", "Second."])

  const log = box.logOf(new URL(page.url()).hash.slice(1))
  await button(page, "Session menu").tap()
  await button(page, "Delete").tap()
  await page.getByRole("dialog", { name: "Delete this session?" }).waitFor()
  await button(page, "Delete").tap()
  await page.getByText("No sessions yet").waitFor()
  expect(box.exists(log)).toBe(false)
})

test("leaving a session stops neither its turn nor its question, and keeps the draft", async ({ box, visit }) => {
  const left = gate()
  const editor = await box.editor()
  editor.answers[ASK] = never
  await editor.prompt("Begin.")
  box.model.will({ text: ["One moment.", left.wait], ...call("bash", { command: "touch made" }) }, "Made it.")
  const page = await visit({ session: editor.sessionId })
  await say(page, "Make it.")
  await shows(page, "One moment.")
  await message(page).fill("half a thought")

  await page.getByRole("link", { name: "Sessions" }).tap()
  await page.getByRole("link", { name: "Begin. Running" }).waitFor()
  left.open()
  await page.getByRole("link", { name: "Begin. Needs answer" }).tap()
  await button(page, "Allow").tap()
  await shows(page, "Made it.")
  expect(box.exists("made")).toBe(true)
  expect(await message(page).inputValue()).toBe("half a thought")
})

test("a prompt typed during a turn reaches the model once", async ({ box, visit }) => {
  const typed = gate()
  box.model.will({ text: ["Looking.", typed.wait], ...call("glob", { pattern: "*" }) })
  box.model.otherwise = (request) => (JSON.stringify(request.messages).includes("Use tabs.") ? "Tabs it is." : "Done.")
  const editor = await box.editor()
  const turn = editor.prompt("Format it.")
  await editor.until(() => editor.text())
  const page = await visit({ session: editor.sessionId })
  await shows(page, "Looking.")
  await say(page, "Use tabs.")
  await shows(page, "Use tabs.")
  typed.open()
  await turn

  await shows(page, "Tabs it is.")
  await texts(page.locator(".user p")).toEqual(["Format it.", "Use tabs."])
  expect(box.model.sent().split("Use tabs.")).toHaveLength(2)
})

test("a session deleted elsewhere says so", async ({ box, visit }) => {
  const editor = await box.editor()
  await editor.prompt()
  const page = await visit({ session: editor.sessionId })
  await shows(page, "Done.")
  await page.locator(".projects a").waitFor({ state: "attached" })
  await editor.send("session/delete")
  await texts(page.getByRole("alert")).toEqual([expect.stringContaining("This session no longer exists.")])
})

test("a long session draws a window of its messages, and keeps the reader's place as it moves", async ({
  box,
  visit,
}) => {
  const editor = await box.editor()
  for (let turn = 1; turn <= 80; turn++) await editor.prompt(`Prompt ${turn}.`)
  const page = await visit({ session: editor.sessionId })
  const drawn = () =>
    expect.poll(async () =>
      (await page.locator(".user p").allTextContents()).filter((_, at, all) => at % (all.length - 1) === 0),
    )
  const scrollTo = (top: number) => conversation(page).evaluate((scroller, to) => scroller.scrollTo(0, to), top)
  const placeOf = async (text: string) => (await page.getByText(text).boundingBox()).y
  await drawn().toEqual(["Prompt 61.", "Prompt 80."])

  await scrollTo(0)
  await drawn().toEqual(["Prompt 41.", "Prompt 80."])
  const place = await placeOf("Prompt 61.")
  expect(place).toBeGreaterThan(0)
  expect(place).toBeLessThan(200)
  await editor.prompt("Prompt 81.")
  await shows(page, "Prompt 81.")
  expect(await placeOf("Prompt 61.")).toBe(place)

  await scrollTo(0)
  await drawn().toEqual(["Prompt 21.", "Prompt 80."])
  await scrollTo(0)
  await drawn().toEqual(["Prompt 1.", "Prompt 60."])
  await scrollTo(1e6)
  await drawn().toEqual(["Prompt 21.", "Prompt 80."])
  expect(await placeOf("Prompt 60.")).toBeGreaterThan(400)
  expect(await placeOf("Prompt 60.")).toBeLessThan(844)

  await button(page, "Go to the latest").tap()
  await drawn().toEqual(["Prompt 62.", "Prompt 81."])
  expect(await placeOf("Prompt 81.")).toBeLessThan(844)
})
