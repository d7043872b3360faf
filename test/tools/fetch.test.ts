import { once } from "node:events"
import { createServer } from "node:http"
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib"
import { expect, onTestFinished } from "vitest"
import { MAX_RESULT_CHARS } from "../../src/domain/limits.ts"
import { select } from "../support/editor.ts"
import { pdf } from "../support/images.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const PAGE = `<!doctype html><title>T</title><style>p{}</style><script>HIDDEN</script><h1>Caf\xe9</h1><p>See <a href="/x">this</a>.<pre><code>a &lt; b</code></pre>`

const WORDS = "The words. ".repeat(20)
const CODED = {
  br: brotliCompressSync(WORDS),
  "X-GZIP": gzipSync(WORDS),
  deflate: deflateSync(WORDS),
  "identity,deflate": deflateRawSync(WORDS),
  "gzip,br": brotliCompressSync(gzipSync(WORDS)),
  "utf-8": WORDS,
  "gzip,gzip": gzipSync(WORDS),
  compress: WORDS,
  "deflate,gzip": gzipSync(Buffer.alloc(40_000_000, Buffer.from("000000ffff", "hex"))),
}

/** A site on loopback, which answers to two domain names. */
const site = async () => {
  const visits: Array<string> = []
  const server = createServer(({ url, headers }, response) => {
    visits.push(`${headers.host.split(":")[0]}${url}`)
    const html = { "content-type": "text/html; charset=iso-8859-1" }
    if (url === "/page") return response.writeHead(200, html).end(Buffer.from(PAGE, "latin1"))
    if (url === "/here") return response.writeHead(301, { location: "/page" }).end()
    if (url === "/away") return response.writeHead(302, { location: `http://localhost:${port}/page` }).end()
    if (url === "/file") return response.writeHead(302, { location: "file:///etc/hostname" }).end()
    if (url === "/loop") return response.writeHead(307, { location: "/loop" }).end()
    if (url === "/binary") return response.end(Buffer.alloc(100))
    if (url === "/packed")
      return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("a".repeat(50_000_000)))
    const [, coding] = url.split("/coded/")
    if (coding) return response.writeHead(200, { "content-encoding": coding }).end(CODED[coding])
    if (url === "/paper") return response.writeHead(200, { "content-type": "text/plain" }).end(pdf(1))
    if (url === "/hang") return response.write("x")
    return response.writeHead(404).end("Gone")
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address()
  return { server, visits, get: (path: string) => call("fetch", { url: `http://127.0.0.1:${port}${path}` }) }
}

test("a page comes back as Markdown, and always covers its domain", async ({ box }) => {
  const [{ get }, editor] = [await site(), await box.editor()]
  editor.answers["session/request_permission"] = select("allow_always")
  box.model.will(get("/page"), get("/here"))
  await editor.prompt()

  for (const { text } of box.model.results())
    expect(text).toMatch(/# Café\n\nSee \[this\]\(\/x\)\.\n\n```\na < b\n```$/)
  expect(box.model.sent()).not.toContain("HIDDEN")
  expect(editor.questions()).toHaveLength(1)
})

test("a redirect to another domain asks again, before any request goes there", async ({ box }) => {
  box.settings({ permissions: { allow: ["fetch(domain:127.0.0.1)"] } })
  const [{ get, visits }, editor] = [await site(), await box.editor()]
  editor.answers["session/request_permission"] = select("reject")
  box.model.will(get("/away"))
  await editor.prompt()
  expect([editor.questions()[0].toolCall.title, visits]).toEqual([
    expect.stringContaining("localhost"),
    ["127.0.0.1/away"],
  ])

  editor.answers["session/request_permission"] = select("allow")
  box.model.will(get("/away"))
  await editor.prompt()
  expect(box.model.results().map(({ failed }) => failed)).toEqual([true, false])
})

test("what is not a page gets a short result that says why", async ({ box }) => {
  const [{ get }, editor] = [await site(), await box.editor({ args: ["--yes"] })]
  box.model.will(
    ...["/missing", "/file", "/loop", "/binary", "/packed"].map(get),
    call("fetch", { url: "file:///etc/hostname" }),
  )
  await editor.prompt()
  const expected = [/Status 404/, /not an http/, /redirects more than/, /not text/, /Only the first/, /not an http/]
  expect(box.model.results().map(({ text }) => text)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)))
  expect(box.model.results()[4].text.length).toBeLessThanOrEqual(MAX_RESULT_CHARS)
})

test("content codings are undone, stacked ones too, and a PDF is no page", async ({ box }) => {
  const [{ get }, editor] = [await site(), await box.editor({ args: ["--yes"] })]
  box.model.will({
    calls: [...Object.keys(CODED).map((name) => `/coded/${name}`), "/paper"].flatMap((path) => get(path).calls),
  })
  await editor.prompt()
  const expected = [
    ...Array(6).fill(WORDS),
    "gzip coding is damaged",
    "compress is not supported",
    "coding is over",
    "The PDF",
  ]
  expect(box.model.results().map(({ text }) => text)).toEqual(expected.map((part) => expect.stringContaining(part)))
  expect(box.model.sent()).toContain(pdf(1).toString("base64"))
})

test("cancel closes a request that never ends", async ({ box }) => {
  const [{ get, server }, editor] = [await site(), await box.editor({ args: ["--yes"] })]
  box.model.will(get("/hang"))
  const turn = editor.prompt()
  const [, response] = await once(server, "request")
  await Promise.all([once(response, "close"), editor.cancel()])
  expect(await turn).toBe("cancelled")
})
