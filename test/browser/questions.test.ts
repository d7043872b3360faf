import { expect } from "vitest"
import { never, select } from "../support/editor.ts"
import { call } from "../support/model-server.ts"
import { button, gate, question, say, shows, test, texts } from "./test.ts"

test("the plan is shown, and the agent's questions are answered by choice, in words, or not at all", async ({
  box,
  visit,
}) => {
  const editor = await box.editor()
  await editor.prompt()
  const entries = [
    { content: "Ask", status: "completed" },
    { content: "Build", status: "in_progress" },
  ]
  box.model.will(
    call("plan", { entries }),
    call("ask", { question: "Which colour?", options: ["Red", "Teal"] }),
    call("ask", { question: "What name?" }),
    call("ask", { question: "Anything else?" }),
    "Thanks.",
  )
  const page = await visit({ session: editor.sessionId })
  await say(page, "Make a theme.")
  await page.getByRole("button", { name: "Plan 1/2 Build" }).tap()
  await texts(page.locator(".plan li")).toEqual(["Ask", "Build"])

  await button(page, "Teal").tap()
  await page.getByLabel("Your answer").fill("Lagoon")
  await page.reload()
  await button(page, "Answer").tap()
  await question(page).getByText("Anything else?").waitFor()
  await button(page, "Skip").tap()
  await shows(page, "Thanks.")
  expect(
    box.model
      .results()
      .slice(1, 3)
      .map(({ text }) => text),
  ).toEqual([expect.stringContaining("Teal"), expect.stringContaining("Lagoon")])
})

test("a question that waits while the page is in the background is a notification, until it is answered", async ({
  box,
  visit,
}) => {
  const answered = gate()
  const page = await visit({ device: { permissions: ["notifications"] } })
  await page.getByText("No sessions yet").waitFor()
  // A driven browser keeps every page in focus.
  await page.evaluate(() => void (document.hasFocus = () => false))
  // Asking Chromium for its notifications while it is putting one up can make it forget that one.
  await page.evaluate(() => {
    const { showNotification } = ServiceWorkerRegistration.prototype
    ServiceWorkerRegistration.prototype.showNotification = async function (...args) {
      await showNotification.apply(this, args)
      window.hasShown = true
    }
  })
  const notifications = () =>
    expect.poll(() =>
      page.evaluate(async () =>
        (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title }) => title),
      ),
    )
  box.model.will(call("bash", { command: "touch made" }))
  const editor = await box.editor()
  editor.answers["session/request_permission"] = () => answered.wait().then(select("allow"))
  const turn = editor.prompt("Make a file.")

  await expect.poll(() => page.evaluate(() => window.hasShown)).toBe(true)
  await notifications().toEqual(["Make a file."])
  answered.open()
  await turn
  await notifications().toEqual([])
})

test("when the editor that holds a waiting turn dies, the question goes and the page carries on", async ({
  box,
  visit,
}) => {
  box.model.will(call("bash", { command: "touch made" }), "Still here.")
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  editor.prompt("First.").catch(() => {})
  await editor.until(() => editor.questions().length)
  const page = await visit({ session: editor.sessionId })
  await question(page).waitFor()

  editor.agent.kill("SIGKILL")
  await question(page).waitFor({ state: "detached" })
  await page.locator(".call.failed").waitFor()
  await say(page, "Second.")
  await shows(page, "Still here.")
  await texts(page.locator(".user p")).toEqual(["First.", "Second."])
})
