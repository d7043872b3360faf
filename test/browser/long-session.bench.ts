/** Times the page on a long session. After a build: node scripts/run.mjs test/browser/long-session.bench.ts */
import { setTimeout } from "node:timers/promises"
import { startGateway } from "../support/gateway.ts"
import { Sandbox } from "../support/sandbox.ts"
import { launchChromium, PHONE } from "./chromium.ts"

const TURNS = 1000
const REPLY = `The **cause** is in \`sort\`, which compares as text.

- One thing to check
- And [another](https://example.com)

\`\`\`ts
export const median = (numbers: number[]) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]
\`\`\`

`

const [box, browser] = [await Sandbox.create(), await launchChromium()]
try {
  Object.assign(box.model, { strict: false, otherwise: REPLY })
  const [gateway, editor] = [await startGateway(box), await box.editor()]
  for (let turn = 1; turn <= TURNS; turn++) await editor.prompt(`Prompt ${turn}.`)
  const page = await browser.newPage(PHONE)
  await page.goto(gateway.pairingLink)
  await page.locator(".projects a").waitFor()

  /** Runs `work`, and prints how long it took and the gaps between the frames drawn meanwhile. */
  const measure = async (name: string, work: () => Promise<unknown>) => {
    await page.evaluate(() => {
      const times = (window.times = [])
      const tick = (time) => window.times === times && (times.push(time), requestAnimationFrame(tick))
      requestAnimationFrame(tick)
    })
    const start = performance.now()
    await work()
    const took = Math.round(performance.now() - start)
    const gaps = await page.evaluate(() => window.times.slice(1).map((time, at) => time - window.times[at]))
    const gap = (share: number) => Math.round(gaps.toSorted((a, b) => a - b)[Math.floor(share * (gaps.length - 1))])
    console.log(`${name}: ${took} ms; between frames: median ${gap(0.5)}, p95 ${gap(0.95)}, worst ${gap(1)} ms`)
  }
  const stream = () => {
    const words = REPLY.repeat(20).split(/(?<= )/)
    box.model.will({ text: words.map((word) => () => setTimeout(5, word)) })
    return editor.prompt("More.")
  }

  await measure("open", async () => {
    await page.evaluate((id) => (location.hash = id), editor.sessionId)
    await page.waitForFunction(() => document.querySelector(".user"))
  })
  await page.locator(".hljs-keyword").first().waitFor()
  await measure("stream a reply", stream)
  await measure("type 100 characters", () => page.locator("textarea").pressSequentially("0123456789".repeat(10)))
  await measure("scroll back to the start", () =>
    page.waitForFunction(
      () => {
        const scroller = document.querySelector(".scroller")
        scroller.scrollBy(0, -500)
        return scroller.scrollTop === 0 && scroller.querySelector(".user p").textContent === "Prompt 1."
      },
      undefined,
      { timeout: 300_000 },
    ),
  )
} finally {
  await browser.close()
  await box.dispose()
}
