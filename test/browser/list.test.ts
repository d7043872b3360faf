import * as fs from "node:fs"
import { join } from "node:path"
import type { Page } from "playwright-core"
import { expect } from "vitest"
import { never, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { logText, plantLog } from "../support/stored-sessions.ts"
import { DESKTOP } from "./chromium.ts"
import { button, message, say, shows, test, texts } from "./test.ts"

const list = (page: Page) => page.getByRole("navigation", { name: "Sessions" })
const asking = (page: Page) => page.getByRole("region", { name: "Needs an answer" })
const titles = (page: Page) => list(page).locator("a .title")

const plantSessions = (box: Sandbox, count: number, cwd = box.cwd) =>
  Array.from({ length: count }, (_, n) =>
    plantLog(box, logText({ _tag: "Opened", format: 2, cwd }, { _tag: "Titled", title: `Other ${n}` })),
  )

const waitingEditor = async (box: Sandbox, prompt: string) => {
  box.model.will(call("bash", { command: "touch made" }))
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  editor.prompt(prompt).catch(() => {})
  await editor.until(() => editor.questions().length)
  return editor
}

test("an old session that is deleted while it is open says so in that tab, and in its editor", async ({
  box,
  gateway,
  visit,
}) => {
  const editor = await box.editor()
  await editor.prompt("The oldest.")
  fs.utimesSync(box.logOf(editor.sessionId), 1000, 1000)
  plantSessions(box, 60)
  const page = await visit({ session: editor.sessionId, device: DESKTOP })
  await shows(page, "The oldest.")
  await button(page, "Show older sessions").waitFor()

  await (await gateway.client()).request("session/delete", { sessionId: editor.sessionId })
  await page.getByRole("alert").getByText("This session no longer exists.").waitFor()
  await editor.until(() => editor.text().includes("This session was deleted."))
  await expect(editor.prompt()).rejects.toMatchObject({ code: -32002, message: "This session was deleted." })
})

test("a waiting session is at the top and counted, behind 50 newer ones and beside a project that runs", async ({
  box,
  visit,
}) => {
  const waiting = await waitingEditor(box, "Waits.")
  fs.utimesSync(box.logOf(waiting.sessionId), 1000, 1000)
  plantSessions(box, 55)
  box.model.will({ breaks: "hang" })
  const running = await box.editor({ session: { cwd: box.home } })
  running.prompt("Runs.").catch(() => {})
  const page = await visit()

  await list(page).getByText("Running").waitFor()
  expect((await titles(page).allTextContents()).slice(0, 2)).toEqual(["Waits.", "Runs."])
  await asking(page).getByRole("heading", { name: "1 needs an answer" }).waitFor()
  await asking(page).getByText("project · touch made").waitFor()
  expect(await page.title()).toBe("(1) Needs an answer · Tandem")

  waiting.agent.kill("SIGKILL")
  await asking(page).waitFor({ state: "detached" })
  await button(page, "Show older sessions").tap()
  await expect.poll(() => titles(page).count()).toBe(57)
})

test("the list follows another process's sessions without asking for it again", async ({ box, visit }) => {
  const page = await visit()
  const sent: Array<string> = []
  page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sent.push(JSON.parse(payload).method)))
  await page.reload()
  await page.getByText("No sessions yet").waitFor()

  const editor = await box.editor()
  await editor.prompt("First name.")
  await texts(titles(page)).toEqual(["First name."])
  await editor.prompt("/rename Second name")
  await texts(titles(page)).toEqual(["Second name"])
  await editor.send("session/delete")
  await page.getByText("No sessions yet").waitFor()
  expect(sent.filter((method) => method === "session/list")).toHaveLength(1)
})

test("six questions in a row are six notifications", async ({ box, visit }) => {
  const page = await visit({ device: { permissions: ["notifications"] } })
  await page.getByText("No sessions yet").waitFor()
  await page.evaluate(() => {
    // A driven browser keeps every page in focus.
    document.hasFocus = () => false
    window.shown = []
    const { showNotification } = ServiceWorkerRegistration.prototype
    ServiceWorkerRegistration.prototype.showNotification = async function (title, options) {
      await showNotification.call(this, title, options)
      window.shown.push(options)
    }
  })
  const commands = [1, 2, 3, 4, 5, 6].map((n) => `touch file${n}`)
  box.model.will(...commands.map((command) => call("bash", { command })))
  const editor = await box.editor()
  editor.answers["session/request_permission"] = async () => {
    const asked = editor.questions().length
    await expect.poll(() => page.evaluate(() => window.shown.length)).toBe(asked)
    return select("allow")()
  }
  await editor.prompt()

  const shown = await page.evaluate(() => window.shown)
  expect(shown.map(({ body }) => body)).toEqual(commands.map((command) => `Needs an answer: ${command}`))
  expect(new Set(shown.map(({ tag }) => tag)).size).toBe(6)
})

test("a new session opens in a second tab before its first prompt", async ({ box, visit }) => {
  const editor = await box.editor()
  const page = await visit({ session: editor.sessionId })
  await shows(page, "What shall we work on?")
  await say(page, "From the second tab.")
  await editor.until(() => editor.text("user_message_chunk") === "From the second tab.")
})

test("a session whose folder was renamed can be read, is given its new folder, and is listed there", async ({
  box,
  gateway,
  visit,
}) => {
  box.model.will("From before.", "From after.")
  const editor = await box.editor()
  await editor.prompt("Hello.")
  await editor.send("session/close")
  const renamed = join(box.root, "renamed")
  fs.renameSync(box.cwd, renamed)
  const page = await visit({ session: editor.sessionId, device: DESKTOP })
  await shows(page, "From before.")

  await button(page, "Choose folder").click()
  await button(page, "Continue").click()
  await page.getByRole("dialog").getByText(`The folder ${box.cwd} does not exist.`).waitFor()
  await page.getByLabel("Folder on the gateway's machine").fill(renamed)
  await button(page, "Continue").click()
  await page.getByRole("region", { name: renamed }).getByText("Hello.").waitFor()
  await say(page, "Again.")
  await shows(page, "From after.")
  await texts(page.locator(".user p")).toEqual(["Hello.", "Again."])

  const client = await gateway.client()
  const listedIn = async (cwd: string) => (await client.request("session/list", { cwd })).sessions.map((one) => one.cwd)
  expect([await listedIn(renamed), await listedIn(box.cwd)]).toEqual([[renamed], []])
})

test("a session that an editor holds in a folder that has gone can be read, and says why it cannot move", async ({
  box,
  visit,
}) => {
  box.model.will("From before.")
  const editor = await box.editor()
  await editor.prompt()
  fs.renameSync(box.cwd, join(box.root, "renamed"))
  const page = await visit({ session: editor.sessionId })
  await shows(page, "From before.")
  await button(page, "Choose folder").tap()
  await page.getByLabel("Folder on the gateway's machine").fill(join(box.root, "renamed"))
  await button(page, "Continue").tap()
  await page.getByRole("dialog").getByText("still open elsewhere").waitFor()
})

test("a log that cannot be read is announced in the list, until it is gone", async ({ box, visit }) => {
  plantSessions(box, 1)
  const log = box.logOf(plantLog(box, "not a log\n"))
  const page = await visit()
  await page.getByText("1 session cannot be read").tap()
  await page.getByText(log).waitFor()
  fs.rmSync(join(log, ".."), { recursive: true })
  await page.getByText("1 session cannot be read").waitFor({ state: "detached" })
})

test("a search finds a session beyond the first page by what was said in it", async ({ box, visit }) => {
  box.model.will("The culprit is the quokka cache.")
  const editor = await box.editor()
  await editor.prompt("Why is it slow?")
  fs.utimesSync(box.logOf(editor.sessionId), 1000, 1000)
  plantSessions(box, 55)
  const page = await visit()
  const search = page.getByRole("searchbox", { name: "Search sessions" })

  await search.fill("wombat")
  await page.getByText("No session has those words.").waitFor()
  await search.fill("")
  await expect.poll(() => titles(page).count()).toBe(50)
  await search.fill("quokka")
  await texts(titles(page)).toEqual(["Why is it slow?"])
  await list(page).getByText("quokka cache").tap()
  await shows(page, "The culprit")
  await message(page).waitFor()
})
