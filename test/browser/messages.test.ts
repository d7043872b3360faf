import type { Page } from "playwright-core"
import { expect } from "vitest"
import { never } from "../support/editor.ts"
import { flakyNetwork } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { reconnecting, withSleep } from "./network.ts"
import { button, gate, message, question, say, shows, test, texts } from "./test.ts"

const outgoing = (page: Page) =>
  texts(page.locator(".outgoing .user p, .outgoing > p:not([role]), .outgoing > p > span"))
const taken = (page: Page) => texts(page.locator(".column > .user p"))
const alerts = (page: Page) => texts(page.getByRole("main").getByRole("alert"))

/** An editor whose turn runs until `finish`. */
const atWork = async (box: Sandbox, prompt = "Go.") => {
  const finished = gate()
  box.model.will({ text: ["Wait.", finished.wait] })
  const editor = await box.editor()
  const turn = editor.prompt(prompt)
  turn.catch(() => {})
  await editor.until(() => editor.text())
  return { editor, turn, finish: finished.open, session: editor.sessionId }
}

const startSession = async (page: Page, folder: string) => {
  await button(page, "New session").tap()
  await page.getByLabel("Folder").fill(folder)
  await button(page, "Start").tap()
  await shows(page, "What shall we work on?")
}

test("a message lost during a turn is not delivered, even if its words were sent before", async ({ box, visit }) => {
  const { session, turn, finish } = await atWork(box, "yes")
  const page = await visit({ session })
  const sleep = await withSleep(page)
  await shows(page, "Wait.")
  sleep()
  await say(page, "yes")
  await outgoing(page).toEqual(["yes", "Sending…"])
  await outgoing(page).toEqual(["yes", "Not delivered."])
  await page.reload()
  await shows(page, "Wait.")
  await outgoing(page).toEqual(["yes", "Not delivered."])

  await button(page, "Send again").tap()
  await outgoing(page).toEqual(["yes", "Follows this reply"])
  finish()
  await turn
  await taken(page).toEqual(["yes", "yes"])
  expect(box.model.requests).toHaveLength(2)
})

test("a message that arrives late is not taken again from Send again", async ({ box, gateway, visit }) => {
  const editor = await box.editor()
  await editor.prompt("Before.")
  const page = await visit({ session: editor.sessionId })
  const prompts = []
  await page.routeWebSocket(/\/acp$/, (near) => {
    const far = near.connectToServer()
    near.onMessage((data) => {
      const { method, params } = JSON.parse(String(data))
      if (method === "session/prompt" && prompts.push(params) === 1) return near.close()
      return far.send(data)
    })
  })
  await page.reload()
  await say(page, "Once.")
  await button(page, "Send again").tap()
  await taken(page).toEqual(["Before.", "Once."])

  const stalled = await gateway.client()
  await stalled.open({ cwd: box.cwd, sessionId: editor.sessionId })
  await stalled.request("session/prompt", prompts[0])
  expect(box.model.requests).toHaveLength(2)
})

test("a queued command that Stop dropped says so, also during the next turn", async ({ box, visit }) => {
  const { session } = await atWork(box)
  box.model.will({ text: ["Next.", never] })
  const page = await visit({ session })
  await shows(page, "Wait.")
  await say(page, "/usage")
  await outgoing(page).toEqual(["/usage", "Queued"])
  // The prompt's own answer goes with the connection.
  await page.reload()
  await button(page, "Stop").tap()
  await shows(page, "Stopped.")
  await say(page, "Other.")
  await shows(page, "Next.")
  await outgoing(page).toEqual(["/usage", "Stopped before it ran."])
  await button(page, "Discard").tap()
  await page.reload()
  await shows(page, "Next.")
  await outgoing(page).toEqual([])
})

test("a second /undo is still queued after a reload, and then runs", async ({ box, visit }) => {
  const finished = gate()
  const editor = await box.editor()
  await editor.prompt("First.")
  await editor.prompt("/undo")
  box.model.will({ text: ["Wait.", finished.wait] })
  const page = await visit({ session: editor.sessionId })
  await say(page, "Second.")
  await shows(page, "Wait.")
  await say(page, "/undo")
  await outgoing(page).toEqual(["/undo", "Queued"])
  await page.reload()
  await shows(page, "Wait.")
  await outgoing(page).toEqual(["/undo", "Queued"])
  finished.open()
  await taken(page).toEqual(["First.", "/undo", "Second.", "/undo"])
  await outgoing(page).toEqual([])
})

test("Stop on a dead network is sent again", async ({ box, visit }) => {
  const { session, turn } = await atWork(box)
  const page = await visit({ session })
  const sleep = await withSleep(page)
  await shows(page, "Wait.")
  sleep()
  await button(page, "Stop").tap()
  await shows(page, "Stopping…")
  expect(await turn).toBe("cancelled")
  await shows(page, "Stopped.")
})

test("a Stop that is sent again spares a later turn", async ({ box, gateway, visit }) => {
  using network = await flakyNetwork(gateway.origin)
  const { editor, session, turn, finish } = await atWork(box)
  const page = await visit({ session, origin: network.origin })
  await shows(page, "Wait.")
  network.down = true
  network.cut()
  await reconnecting(page).waitFor()
  await button(page, "Stop").tap()
  finish()
  await turn
  const back = gate()
  box.model.will({ text: ["Later.", back.wait] })
  const later = editor.prompt()
  await editor.until(() => editor.text().includes("Later."))
  network.down = false
  await say(page, "/usage")
  await outgoing(page).toEqual(["/usage", "Queued"])
  back.open()
  expect(await later).toBe("end_turn")
})

const asking = async (box: Sandbox) => {
  box.model.will(call("bash", { command: "touch made" }), "Made it.")
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  editor.prompt().catch(() => {})
  await editor.until(() => editor.questions().length === 1)
  return editor
}

test("Allow while the holder is suspended is an error until it wakes", async ({ box, visit }) => {
  const editor = await asking(box)
  const page = await visit({ session: editor.sessionId })
  await question(page).waitFor()
  editor.agent.kill("SIGSTOP")
  try {
    await button(page, "Allow").tap()
    await alerts(page).toEqual([expect.stringMatching(/^Your answer has not been taken yet\..*Resume it or end it/)])
  } finally {
    editor.agent.kill("SIGCONT")
  }
  await shows(page, "Made it.")
  await alerts(page).toEqual([])
})

test("an answer that the network lost is asked for again, with a word why", async ({ box, visit }) => {
  const page = await visit({ session: (await asking(box)).sessionId })
  const sleep = await withSleep(page)
  await question(page).waitFor()
  sleep()
  await button(page, "Allow").tap()
  await alerts(page).toEqual(["Your answer did not arrive. Give it again."])
  await button(page, "Allow").tap()
  await shows(page, "Made it.")
  await alerts(page).toEqual([])
})

test("a dead connection shows before the page gives it up", async ({ box, visit }) => {
  const page = await visit({ session: (await atWork(box)).session })
  const sleep = await withSleep(page)
  await shows(page, "Wait.")
  sleep()
  await page.getByText("The connection is slow or lost…").waitFor()
})

test("Bypass does not end in silence when the network was lost", async ({ box, gateway, visit }) => {
  using network = await flakyNetwork(gateway.origin)
  const page = await visit({ origin: network.origin })
  await startSession(page, box.cwd)
  await say(page, "Begin.")
  await shows(page, "Done.")
  await page.getByLabel("Mode", { exact: true }).selectOption("bypassPermissions")
  await texts(page.locator(".picker.mode > span")).toEqual(["Bypass"])
  network.down = true
  network.cut()
  await reconnecting(page).waitFor()
  const [other, sessionId] = [await gateway.client(), new URL(page.url()).hash.slice(1)]
  const modeOnOpening = async () => {
    const { modes } = await other.request("session/load", { sessionId, cwd: box.cwd, mcpServers: [] })
    await other.request("session/close", { sessionId })
    return modes.currentModeId
  }
  await expect.poll(modeOnOpening).toBe("default")
  network.down = false
  await alerts(page).toEqual([expect.stringContaining("Bypass permissions was turned off")])
  await button(page, "Dismiss").tap()
  await alerts(page).toEqual([])
})

test("a first prompt outlasts going back, and any draft outlasts its tab", async ({ box, visit }) => {
  const page = await visit()
  await startSession(page, box.cwd)
  await message(page).fill("A long first prompt")
  await page.getByRole("link", { name: "Sessions" }).tap()
  await startSession(page, box.cwd)
  await expect.poll(() => message(page).inputValue()).toBe("A long first prompt")
  await button(page, "Send").tap()
  await shows(page, "Done.")
  await message(page).fill("half a thought")

  const [url, next] = [page.url(), await page.context().newPage()]
  await page.close()
  await next.goto(url)
  await expect.poll(() => message(next).inputValue()).toBe("half a thought")
  await next.getByRole("link", { name: "Sessions" }).tap()
  await startSession(next, box.cwd)
  expect(await message(next).inputValue()).toBe("")
})

test("a second tap on Send sends nothing and stops nothing", async ({ box, visit }) => {
  const editor = await box.editor()
  await editor.prompt("Begin.")
  const tapped = gate()
  box.model.will({ text: ["Working on it", tapped.wait, ", and finished."] })
  const page = await visit({ session: editor.sessionId })
  await shows(page, "Done.")
  await message(page).fill("Once.")
  const { x, y, width, height } = await button(page, "Send").boundingBox()
  const tap = () => page.touchscreen.tap(x + width / 2, y + height / 2)
  await tap()
  await button(page, "Stop").waitFor()
  await tap()
  expect(await page.getByText("Stopping…").count()).toBe(0)
  tapped.open()
  await shows(page, "and finished.")
  await taken(page).toEqual(["Begin.", "Once."])
})

test("retries share one notice, and a turn that fails offers Retry", async ({ box, visit }) => {
  const editor = await box.editor()
  await editor.prompt("Begin.")
  const [busy, seen] = [{ error: { status: 529, message: "Busy" } }, gate()]
  box.model.will(busy, busy, () => seen.wait().then(() => ({ error: { status: 400, message: "No" } })), "At last.")
  const page = await visit({ session: editor.sessionId })
  await say(page, "Try.")
  await texts(page.locator(".notice")).toEqual([expect.stringContaining("(2 of")])
  seen.open()
  await button(page, "Retry").waitFor()
  await texts(page.locator(".notice")).toEqual([expect.stringContaining("400")])
  await button(page, "Retry").tap()
  await shows(page, "At last.")
  await taken(page).toEqual(["Begin.", "Try.", "Try."])
  expect(await button(page, "Retry").count()).toBe(0)
})
