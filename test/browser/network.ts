import type { Page } from "playwright-core"

export const wake = (page: Page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")))
export const reconnecting = (page: Page) => page.getByRole("main").getByText("Reconnecting…")

/** Gives a function after which the page's open sockets look alive and carry nothing, as after a phone's sleep. */
export const withSleep = async (page: Page) => {
  let epoch = 0
  await page.routeWebSocket(/\/acp$/, (near) => {
    const [far, born] = [near.connectToServer(), epoch]
    near.onMessage((data) => born === epoch && far.send(data))
    far.onMessage((data) => born === epoch && near.send(data))
  })
  await page.reload()
  return () => void epoch++
}
