import { expect } from "vitest"
import { never } from "../support/editor.ts"
import { flakyNetwork, startGateway, TOKEN } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { reconnecting, wake, withSleep } from "./network.ts"
import { button, gate, question, say, shows, test, texts } from "./test.ts"

test("after the network drops mid-reply, nothing is lost or doubled", async ({ box, gateway, visit }) => {
  using network = await flakyNetwork(gateway.origin)
  const [cut, back] = [gate(), gate()]
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  await editor.prompt("Begin.")
  box.model.will(
    { text: ["one ", cut.wait, "two ", "three ", back.wait, "four"], ...call("bash", { command: "echo ran >> runs" }) },
    "Finished.",
  )
  const page = await visit({ session: editor.sessionId, origin: network.origin })
  await say(page, "Count.")
  await shows(page, /^one\s*$/)

  network.down = true
  network.cut()
  await reconnecting(page).waitFor()
  cut.open()
  await editor.until(() => editor.text().includes("three"))
  network.down = false
  await shows(page, "three")
  back.open()
  await question(page).waitFor()

  network.down = true
  network.cut()
  await question(page).waitFor({ state: "detached" })
  network.down = false
  await button(page, "Allow").tap()
  await shows(page, "Finished.")
  await texts(page.locator(".user p, .markdown")).toEqual([
    "Begin.",
    "Done.",
    "Count.",
    "one two three four",
    "Finished.",
  ])
  expect(await page.locator(".call").count()).toBe(1)
  expect(box.read("runs")).toBe("ran\n")
})

test("on waking, a socket that only looks alive is replaced", async ({ box, visit }) => {
  const editor = await box.editor()
  await editor.prompt("Before.")
  const page = await visit({ session: editor.sessionId })
  const sleep = await withSleep(page)
  await shows(page, "Before.")
  sleep()
  await editor.prompt("Meanwhile.")
  await wake(page)
  await texts(page.locator(".user p, .markdown")).toEqual(["Before.", "Done.", "Meanwhile.", "Done."])
})

test("a session that was archived while the page was away is reopened", async ({ box, gateway, visit }) => {
  using network = await flakyNetwork(gateway.origin)
  const editor = await gateway.client()
  await editor.open({ cwd: box.cwd })
  await editor.prompt("Before.")
  const page = await visit({ session: editor.sessionId, origin: network.origin })
  await shows(page, "Before.")
  network.down = true
  network.cut()
  await reconnecting(page).waitFor()
  await editor.prompt("Meanwhile.")
  await editor.send("session/close")
  await expect(editor.send("session/resume", { cwd: box.cwd })).rejects.toMatchObject({ code: -32002 })

  network.down = false
  await say(page, "After.")
  await texts(page.locator(".user p, .markdown")).toEqual([
    "Before.",
    "Done.",
    "Meanwhile.",
    "Done.",
    "After.",
    "Done.",
  ])
})

test("a prompt sent into a dead socket is kept, and goes only when the user says", async ({ box, visit }) => {
  const editor = await box.editor()
  await editor.prompt("Before.")
  const page = await visit({ session: editor.sessionId })
  const sleep = await withSleep(page)
  await shows(page, "Before.")
  sleep()
  await say(page, "Important.")
  await button(page, "Send again").waitFor()
  await page.reload()
  await button(page, "Send again").waitFor()
  expect(box.model.requests).toHaveLength(1)
  await button(page, "Send again").tap()
  await texts(page.locator(".user p, .markdown")).toEqual(["Before.", "Done.", "Important.", "Done."])
})

test("a browser is told when the token has changed, and pairs by a pasted link", async ({ box, gateway, visit }) => {
  const page = await visit()
  await page.getByText("No sessions yet").waitFor()
  gateway.process.kill()
  await gateway.process.ended
  const next = await startGateway(box, ["--port", new URL(gateway.origin).port], { TANDEM_TOKEN: `${TOKEN}-new` })

  await page.getByRole("link", { name: "Pair it again" }).tap()
  await page.getByLabel("Pairing link").fill(next.pairingLink)
  await button(page, "Pair").tap()
  await page.getByText("No sessions yet").waitFor()
})
