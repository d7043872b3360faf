import type { Page } from "playwright-core"
import { expect } from "vitest"
import { startGateway, TOKEN } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { startPushService } from "../support/push-service.ts"
import { PHONE } from "./chromium.ts"
import { button, gate, question, say, shows, test as base } from "./test.ts"

const test = base.extend<{ service: Awaited<ReturnType<typeof startPushService>> }>({
  // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  service: async ({}, use) => {
    using service = await startPushService()
    await use(service)
  },
  gateway: async ({ box, service }, use) =>
    use(await startGateway(box, [], { TANDEM_TOKEN: TOKEN, TANDEM_PUSH_ORIGINS: service.origin })),
})

const ALLOWED = { ...PHONE, permissions: ["notifications"] }
const bell = (page: Page) => button(page, "Notifications")

/** Chromium subscribes only with its maker's service, so the test's takes its place. */
const subscribeWith = (page: Page, subscription: object) =>
  page.evaluate(({ endpoint, keys }) => {
    const getKey = (name) => Uint8Array.fromBase64(keys[name], { alphabet: "base64url" }).buffer
    PushManager.prototype.subscribe = async () => ({ endpoint, getKey })
  }, subscription)

/** Reloads the page, and gives the methods that the gateway has answered since, to poll. */
const answersOf = async (page: Page) => {
  const answered: Array<string> = []
  page.on("websocket", (socket) => {
    const methods = new Map()
    socket.on("framesent", ({ payload }) => methods.set(JSON.parse(payload).id, JSON.parse(payload).method))
    socket.on("framereceived", ({ payload }) => {
      const { id, result } = JSON.parse(payload)
      if (result) answered.push(methods.get(id))
    })
  })
  await page.reload()
  return () => expect.poll(() => answered)
}

test("with the page closed, a question is pushed and shown, and a tap opens its session", async ({
  box,
  service,
  gateway,
  visit,
}) => {
  const inbox = service.newInbox()
  const later = gate()
  box.model.will("Hello.", () => later.wait().then(() => call("bash", { command: "touch made" })))
  const editor = await box.editor()
  await editor.prompt("Make a file.")
  const page = await visit({ device: ALLOWED })
  const answers = await answersOf(page)
  await subscribeWith(page, inbox.subscription)
  await bell(page).tap()
  await answers().toContain("_tandem/subscribe")
  expect(await bell(page).getAttribute("aria-pressed")).toBe("true")
  await page.getByRole("link", { name: "Make a file." }).tap()
  await shows(page, "Hello.")
  await say(page, "Go on.")
  await expect.poll(() => box.model.requests.length).toBe(2)
  await editor.send("session/close")
  const context = page.context()
  await page.getByRole("link", { name: "Sessions" }).tap()
  await page.getByText("Running").waitFor()
  await page.goto("about:blank")
  later.open()

  const { text } = await inbox.nth(1)
  const [worker] = context.serviceWorkers()
  await worker.evaluate(() => {
    const { registration } = self
    const show = registration.showNotification.bind(registration)
    self.shown = new Promise((resolve) => (registration.showNotification = (...args) => show(...args).then(resolve)))
  })
  const devtools = await context.newCDPSession(page)
  const registered = new Promise((resolve) => devtools.on("ServiceWorker.workerRegistrationUpdated", resolve))
  await devtools.send("ServiceWorker.enable")
  const [{ registrationId }] = (await registered).registrations
  await devtools.send("ServiceWorker.deliverPushMessage", { origin: gateway.origin, registrationId, data: text })
  const shown = await worker.evaluate(async () => {
    await self.shown
    self.kept = await self.registration.getNotifications()
    return self.kept.map(({ title, body }) => [title, body])
  })
  expect(shown).toEqual([["Make a file.", "Needs an answer: touch made"]])

  // Only a real tap lets a worker open or focus a window, so the test opens the address that it asks for.
  const tap = () =>
    worker.evaluate(async () => {
      let opened: string | undefined
      let handled: Promise<unknown>
      self.clients.openWindow = async (url) => void (opened = url)
      const event = new NotificationEvent("notificationclick", { notification: self.kept[0] })
      event.waitUntil = (work) => (handled = work.catch(() => {}))
      self.dispatchEvent(event)
      await handled
      return opened
    })
  await page.goto(gateway.origin + (await tap()))
  await question(page).getByText("touch made", { exact: true }).waitFor()

  await page.getByRole("link", { name: "Sessions" }).tap()
  await question(page).waitFor({ state: "detached" })
  expect(await tap()).toBe(undefined)
  await question(page).getByText("touch made", { exact: true }).waitFor()
})

test("a turn that ends on screen is not pushed, one that ends off screen is, and the bell turns that off", async ({
  box,
  service,
  visit,
}) => {
  const inbox = service.newInbox()
  const left = gate()
  box.model.will("Seen.", { text: ["Unseen", left.wait] })
  const editor = await box.editor()
  const page = await visit({ device: ALLOWED })
  const answers = await answersOf(page)
  await subscribeWith(page, inbox.subscription)
  await bell(page).tap()
  await answers().toContain("_tandem/subscribe")
  await page.evaluate((id) => (location.hash = id), editor.sessionId)
  await shows(page, "What shall we work on?")
  await say(page, "One.")
  await shows(page, "Seen.")
  await button(page, "Stop").waitFor({ state: "detached" })
  await say(page, "Two.")
  await shows(page, "Unseen")
  await page.getByRole("link", { name: "Sessions" }).tap()
  await page.getByText("Running").waitFor()
  expect(inbox.pushes).toEqual([])
  left.open()
  expect((await inbox.nth(1)).alert).toMatchObject({ title: "One.", body: "Finished." })

  await bell(page).tap()
  await answers().toContain("_tandem/unsubscribe")
  expect(await bell(page).getAttribute("aria-pressed")).toBe("false")
})

test("the bell says why a browser cannot be called", async ({ visit }) => {
  const page = await visit({ device: ALLOWED })
  await page.getByText("No sessions yet").waitFor()
  await subscribeWith(page, {
    endpoint: "https://push.example.test/1",
    keys: { p256dh: "A".repeat(87), auth: "A".repeat(22) },
  })
  await bell(page).tap()
  await page.getByRole("alert").getByText("https://push.example.test is not a push service").waitFor()

  await page.addInitScript(() => delete window.Notification)
  await page.reload()
  await bell(page).tap()
  await page.getByRole("alert").getByText("add the page to the Home Screen").waitFor()
})
