import { createHmac } from "node:crypto"
import type { Page } from "playwright-core"
import { expect } from "vitest"
import { TOKEN } from "../support/gateway.ts"
import { button, message, test, texts } from "./test.ts"

const IPHONE = { userAgent: "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Version/17.5 Safari/604.1" }

const row = (page: Page, text: string) => page.getByRole("listitem").filter({ hasText: text })
const signOut = async (page: Page, text: string) => {
  await row(page, text).getByRole("button", { name: "Sign out" }).tap()
  await page
    .getByRole("dialog", { name: /^Sign this/ })
    .getByRole("button", { name: "Sign out" })
    .tap()
}
const isUnpaired = (page: Page) => page.getByRole("heading", { name: "This browser is no longer paired" }).waitFor()

test("a link pairs one browser, and shows the next the pairing page", async ({ gateway, visit }) => {
  const [first, second] = [await visit({ paired: false }), await visit({ paired: false })]
  expect(await second.getByRole("alert").count()).toBe(0)
  await first.goto(gateway.pairingLink)
  await first.getByText("No sessions yet").waitFor()

  await second.goto(gateway.pairingLink)
  await texts(second.getByRole("alert")).toEqual([expect.stringContaining("That link has expired or been used.")])
  await second.getByLabel("Pairing link").fill(await gateway.newLink())
  await button(second, "Pair").tap()
  await second.getByText("No sessions yet").waitFor()

  await first.goto(gateway.pairingLink)
  await first.getByText("No sessions yet").waitFor()
})

test("a device that is signed out from another is cut off, and a browser can sign itself out", async ({ visit }) => {
  const [lost, kept] = [await visit({ device: IPHONE }), await visit()]
  await lost.getByText("No sessions yet").waitFor()
  await button(kept, "Devices").tap()
  await signOut(kept, "Safari on iPhone")
  await isUnpaired(lost)
  await row(kept, "Safari on iPhone").waitFor({ state: "detached" })
  expect(await kept.evaluate(() => document.activeElement.textContent)).toBe("Devices")

  await signOut(kept, "This browser")
  await isUnpaired(kept)
})

test("a device that is signed out forgets its drafts", async ({ box, visit }) => {
  const editor = await box.editor()
  await editor.prompt()
  const [lost, kept] = [await visit({ device: IPHONE, session: editor.sessionId }), await visit()]
  const stored = () => lost.evaluate(() => JSON.stringify(localStorage))
  await message(lost).fill("Not for a finder")
  expect(await stored()).toContain("Not for a finder")

  await button(kept, "Devices").tap()
  await signOut(kept, "Safari on iPhone")
  await isUnpaired(lost)
  await expect.poll(stored).toBe("{}")
})

test("a browser with an earlier release's cookie gets its own, and outlasts that one", async ({ gateway, visit }) => {
  const derive = (purpose: string) => createHmac("sha256", TOKEN).update(purpose).digest("hex")
  const page = await visit({ paired: false })
  const name = `tandem-${derive("name").slice(0, 8)}`
  await page.context().addCookies([{ name, value: derive("cookie"), url: gateway.origin, httpOnly: true }])
  await page.reload()
  await button(page, "Devices").tap()
  await signOut(page, "earlier release")
  await texts(page.getByRole("listitem")).toEqual([expect.stringContaining("This browser")])
  await page.reload()
  await page.getByText("No sessions yet").waitFor()
})
