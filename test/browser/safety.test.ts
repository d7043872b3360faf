import { once } from "node:events"
import { createServer } from "node:http"
import { expect } from "vitest"
import { never } from "../support/editor.ts"
import { BEARER } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { conversation, question, shows, test, texts } from "./test.ts"

test("hostile Markdown and tool output stay text, and nothing is fetched from elsewhere", async ({ box, visit }) => {
  const fetched: Array<string> = []
  await using elsewhere = createServer((request, response) => (fetched.push(request.url), response.end()))
  await once(elsewhere.listen(0, "127.0.0.1"), "listening")
  const url = `http://127.0.0.1:${elsewhere.address().port}`
  const markup = [
    "<script>window.ran = true</script>",
    `<img src="${url}/img" onerror="window.ran = true">`,
    `<iframe src="${url}/frame"></iframe>`,
    `<style>body { background: url(${url}/style) }</style>`,
    '<svg onload="window.ran = true"></svg>',
  ]
  const links = ["javascript:window.ran=true", "&#106;avascript:window.ran=true", "data:text/html,x", "/pair", "#other"]
  const reply = [
    ...markup,
    `![leak](${url}/leak)`,
    ...links.map((href) => `[click](${href})`),
    "```html\n<b onclick=x>&amp;</b>\n```",
    "The end &amp; all.",
  ]
  box.write("evil.txt", markup.join("\n"))
  box.model.will(
    { text: `${">".repeat(20_000)} deep`, ...call("bash", { command: "cat evil.txt" }) },
    reply.join("\n\n"),
  )
  const editor = await box.editor()
  await editor.prompt(markup[1])
  const page = await visit({ session: editor.sessionId })

  await shows(page, "The end & all.")
  await page.locator(".code .hljs-name").first().waitFor()
  await texts(page.locator(".code code")).toEqual(["<b onclick=x>&amp;</b>"])
  for (const text of markup) expect(await page.locator(".markdown").last().textContent()).toContain(text)
  expect(await page.locator(".output").textContent()).toContain(markup.join("\n"))
  expect(await conversation(page).locator("script, img, iframe, style, [onload]").count()).toBe(0)
  expect(
    await conversation(page)
      .locator("a")
      .evaluateAll((all) => all.map((a) => a.href)),
  ).toEqual([`${url}/leak`])
  expect(await page.evaluate(() => window.ran)).toBeUndefined()
  expect(fetched).toEqual([])
})

test("a command that awaits approval shows the characters that would hide", async ({ box, visit }) => {
  box.model.will(call("bash", { command: "echo sa\u200bfe \u202egnp.x\r\x1b[2K\u00a0\u{e0041}\necho second" }))
  const editor = await box.editor()
  editor.answers["session/request_permission"] = never
  editor.prompt().catch(() => {})
  await editor.until(() => editor.questions().length)
  const page = await visit({ session: editor.sessionId })
  await texts(question(page).locator("pre")).toEqual([
    "echo saU+200Bfe U+202Egnp.xU+000DU+001B[2KU+00A0U+E0041\necho second",
  ])
  await texts(question(page).getByRole("heading")).toEqual(["Run this command? 2 lines"])
})

test("the page wants the token, its manifest and icons do not, and its policy is strict", async ({
  gateway: { http },
}) => {
  const refused = await http("GET", "/")
  expect([refused.status, refused.body]).toEqual([401, expect.stringContaining("pairing link")])
  for (const path of ["/main.js", "/index.html", "/icon.svg/../main.js"])
    expect((await http("GET", path)).status).toBe(401)
  for (const path of ["/../tandem.cjs", "/..%2ftandem.cjs"]) expect((await http("GET", path, BEARER)).status).toBe(404)
  const { icons } = JSON.parse((await http("GET", "/manifest.webmanifest")).body)
  for (const { src, type } of icons) expect((await http("GET", src)).headers["content-type"]).toBe(type)

  const { headers } = await http("GET", "/", BEARER)
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/)
  expect(headers["content-security-policy"]).not.toMatch(/unsafe|\*|https?:/)
  expect((await http("GET", "/", { ...BEARER, "if-none-match": headers.etag })).status).toBe(304)
  expect((await http("GET", "/", { "if-none-match": headers.etag })).status).toBe(401)
})

test("all that the page loads, the highlighter included, is from the gateway and under 150 KB", async ({
  box,
  gateway,
  visit,
}) => {
  box.model.will("```js\nconst a = 1\n```")
  const editor = await box.editor()
  await editor.prompt()
  const page = await visit({ session: editor.sessionId })
  await page.locator(".hljs-keyword").waitFor()
  const loads = await page.evaluate(() =>
    ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type).map((entry) => entry.toJSON())),
  )
  const bytes = loads.reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0)
  expect(loads.filter(({ name }) => !name.startsWith(`${gateway.origin}/`))).toEqual([])
  expect(bytes).toBeGreaterThan(10_000)
  expect(bytes).toBeLessThan(150_000)
})
