import type { Browser, BrowserContext, Locator, Page } from "playwright-core"
import { expect } from "vitest"
import { startGateway } from "../support/gateway.ts"
import { test as base } from "../support/test.ts"
import { launchChromium, PHONE } from "./chromium.ts"

type Gateway = Awaited<ReturnType<typeof startGateway>>
type Visit = (options?: { session?: string; device?: object; origin?: string; paired?: boolean }) => Promise<Page>

/** `visit` opens the page in a new browser profile. The test fails if the page throws, or breaks its own policy. */
export const test = base.extend<{ browser: Browser; gateway: Gateway; visit: Visit }>({
  browser: [
    // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const browser = await launchChromium()
      await use(browser)
      await browser.close()
    },
    { scope: "file" },
  ],
  gateway: async ({ box }, use) => use(await startGateway(box)),
  visit: async ({ browser, gateway }, use) => {
    const contexts: Array<BrowserContext> = []
    const faults: Array<string> = []
    await use(async ({ session, device = PHONE, origin = gateway.origin, paired = true } = {}) => {
      const context = await browser.newContext(device)
      contexts.push(context)
      const page = await context.newPage()
      page.on("pageerror", (error) => faults.push(error.message))
      page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()))
      if (paired) {
        const [name, value] = (await gateway.pair(await page.evaluate(() => navigator.userAgent))).split("=")
        await context.addCookies([{ name, value, url: origin, httpOnly: true, sameSite: "Lax" }])
      }
      await page.goto(`${origin}/${session ? `#${session}` : ""}`)
      return page
    })
    for (const context of contexts) await context.close()
    expect(faults).toEqual([])
  },
})

export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true })
export const conversation = (page: Page) => page.getByRole("region", { name: "Conversation" })
export const question = (page: Page) => page.getByRole("region", { name: "Question" })
export const message = (page: Page) => page.getByRole("textbox", { name: "Message" })
export const texts = (locator: Locator) => expect.poll(() => locator.allTextContents())
export const shows = (page: Page, text: string | RegExp) => conversation(page).getByText(text).first().waitFor()

export const say = async (page: Page, text: string) => {
  await message(page).fill(text)
  await button(page, "Send").click()
}

/** Holds a scripted reply at `wait` until the test calls `open`. */
export const gate = () => {
  let open: () => void
  const opened = new Promise<void>((resolve) => (open = resolve))
  return { open, wait: () => opened }
}
