import type { Page } from "playwright-core"
import { expect } from "vitest"
import { never } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { DESKTOP } from "./chromium.ts"
import { button, gate, message, question, shows, test, texts } from "./test.ts"

const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement)

const tabTo = async (page: Page, locator) => {
  await locator.waitFor()
  for (let presses = 0; presses < 20 && !(await hasFocus(locator)); presses++) await page.keyboard.press("Tab")
  expect(await hasFocus(locator)).toBe(true)
}

test("a session is opened, prompted, answered and stopped by keyboard alone", async ({ box, visit }) => {
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  await editor.prompt("Begin.")
  box.model.will(call("bash", { command: "touch made" }), { text: ["Still going", never] })
  const page = await visit({ device: DESKTOP })
  const { keyboard } = page

  await tabTo(page, page.getByRole("link", { name: "Begin." }))
  await keyboard.press("Enter")
  await shows(page, "Done.")
  await keyboard.type("One")
  await keyboard.press("Shift+Enter")
  await keyboard.type("two")
  await keyboard.press("Enter")
  await texts(page.locator("main [aria-live]")).toEqual(["Run this command? touch made"])
  expect(await hasFocus(question(page))).toBe(true)
  await page.getByRole("button", { name: "Allow", exact: true, disabled: false }).waitFor()
  await tabTo(page, button(page, "Allow"))
  await keyboard.press("Enter")
  await shows(page, "Still going")
  await keyboard.press("Escape")

  await shows(page, "Stopped.")
  await texts(page.locator(".user p")).toEqual(["Begin.", "One\ntwo"])
  expect(box.exists("made")).toBe(true)
})

test("a slash command is completed, and one sent during a turn waits for it", async ({ box, visit }) => {
  const sent = gate()
  box.model.will({ text: ["Wait.", sent.wait] })
  const editor = await box.editor()
  const turn = editor.prompt()
  await editor.until(() => editor.text())
  const page = await visit({ device: DESKTOP, session: editor.sessionId })
  await shows(page, "Wait.")
  await page.keyboard.type("/u")
  await texts(page.getByRole("listbox", { name: "Commands" }).getByRole("option")).toEqual([
    expect.stringMatching(/^\/undo/),
    expect.stringMatching(/^\/usage/),
  ])
  await page.keyboard.press("ArrowDown")
  await page.keyboard.press("Tab")
  expect(await message(page).inputValue()).toBe("/usage ")
  await page.keyboard.press("Enter")
  await shows(page, "Queued")

  sent.open()
  await turn
  await shows(page, /tokens/i)
  await texts(page.locator(".user p")).toEqual(["Go.", "/usage"])
  expect(box.model.requests).toHaveLength(1)
})

test("a question does not take the keyboard from someone who is typing", async ({ box, visit }) => {
  const typing = gate()
  box.model.will({ text: ["Wait.", typing.wait], ...call("bash", { command: "touch made" }) })
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  editor.prompt().catch(() => {})
  await editor.until(() => editor.text())
  const page = await visit({ device: DESKTOP, session: editor.sessionId })
  await shows(page, "Wait.")
  await page.keyboard.type("not ")
  typing.open()
  await question(page).waitFor()
  await page.keyboard.type("yet")
  expect(await message(page).inputValue()).toBe("not yet")
})
