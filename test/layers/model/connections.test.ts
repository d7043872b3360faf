import { once } from "node:events"
import { createServer as createHttpServer } from "node:http"
import { createServer } from "node:net"
import { Effect } from "effect"
import { expect, onTestFinished } from "vitest"
import { localClient } from "../../../src/layers/local-client.ts"
import { httpFetch } from "../../../src/layers/system/http-fetch.ts"
import { proxyFor } from "../../../src/layers/system/http-request.ts"
import { tandemLayer } from "../../../src/layers/tandem.ts"
import { never } from "../../support/editor.ts"
import { test } from "../../support/test.ts"

const STALL_MS = 500

test.for([
  ["before its headers", never],
  ["in mid-stream", { text: "Half", breaks: "hang" }],
])("a reply that stalls %s is retried in the open", async ([, stall], { box }) => {
  box.model.will(stall)
  const updates = []
  const turn = Effect.gen(function* () {
    const client = yield* localClient(
      { session: { notices: {} } },
      { "session/update": ({ update }) => Effect.sync(() => void updates.push(update)) },
    )
    const { sessionId } = yield* client.call("session/new", { cwd: box.cwd })
    return yield* client.call("session/prompt", { sessionId, prompt: [{ type: "text", text: "Go." }] })
  })
  box.settings({ modelSilenceSeconds: STALL_MS / 1000 })
  const layer = tandemLayer({ env: box.env })

  expect(await Effect.runPromise(Effect.provide(Effect.scoped(turn), layer))).toMatchObject({ stopReason: "end_turn" })
  expect(updates.find(({ sessionUpdate }) => sessionUpdate === "notice").title).toMatch(/silent for 0\.5 s\. Retrying/)
  expect(updates.findLast(({ content }) => content).content.text).toBe("Done.")
})

test("a proxy that never opens its tunnel is a stall too", async () => {
  const sockets = []
  const proxy = createServer((socket) => sockets.push(socket))
  onTestFinished(() => (proxy.close(), sockets.forEach((socket) => socket.destroy())))
  await once(proxy.listen(0, "127.0.0.1"), "listening")

  const fetch = httpFetch({ HTTPS_PROXY: `127.0.0.1:${proxy.address().port}` }, STALL_MS)
  await expect(fetch("https://model.test/")).rejects.toThrow("silent")
})

test.for([
  ["https://api.model.test", "", true],
  ["https://api.model.test", "other.test, .model.test", false],
  ["https://api.model.test", "del.test", true],
  ["https://model.test:8443", "model.test:8443", false],
  ["https://model.test", "*", false],
  ["https://localhost", "", false],
  ["http://model.test", "", false],
])("%s with NO_PROXY=%j uses HTTPS_PROXY: %s", ([url, NO_PROXY, isProxied]) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy.test:3128", NO_PROXY })).toBe(
    isProxied ? "http://proxy.test:3128" : undefined,
  )
})

test("a request on a kept connection that the server has dropped is sent again", async () => {
  const used = new WeakSet()
  const server = createHttpServer(({ socket }, response) =>
    used.has(socket) ? socket.destroy() : (used.add(socket), response.end("ok")),
  )
  onTestFinished(() => server.close().closeAllConnections())
  await once(server.listen(0, "127.0.0.1"), "listening")

  const get = async () => (await httpFetch({})(`http://127.0.0.1:${server.address().port}/`)).text()
  expect([await get(), await get(), await get()]).toEqual(["ok", "ok", "ok"])
})
