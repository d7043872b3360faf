import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { createServer } from "node:http"
import { connect } from "node:net"
import { createServer as createTlsServer } from "node:tls"
import { expect, onTestFinished } from "vitest"
import { call } from "../support/model-server.ts"
import { API_KEY, type Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

const invalid = (message: string) => ({ error: { status: 400, type: "invalid_request_error", message } })

const listen = async (server) => {
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close())
  return server.address().port
}

const splice = (socket, port: number) => {
  const onward = connect(port, "127.0.0.1")
  for (const end of [socket, onward]) end.on("error", () => {}).on("close", () => (socket.destroy(), onward.destroy()))
  socket.pipe(onward).pipe(socket)
}

/** A proxy that wants a password, and behind it the stand-in model as `https://model.test`. */
const behindProxy = async (box: Sandbox) => {
  const [key, cert] = [box.path("key.pem"), box.path("cert.pem")]
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=model.test".split(" ")
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" })
  const tls = createTlsServer({ key: box.read(key), cert: box.read(cert) }, (socket) =>
    splice(socket, Number(new URL(box.model.url).port)),
  )
  const [tlsPort, tunnels] = [await listen(tls), []]
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    tunnels.push(url)
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:open-sesame")}`) {
      return void socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n")
    }
    socket.write("HTTP/1.1 200 OK\r\n\r\n")
    splice(socket, tlsPort)
  })
  const address = `127.0.0.1:${await listen(proxy)}`
  const ask = (HTTPS_PROXY: string, NODE_EXTRA_CA_CERTS = cert) =>
    box.finish(["-p", "Hi"], { env: { ANTHROPIC_BASE_URL: "https://model.test", HTTPS_PROXY, NODE_EXTRA_CA_CERTS } })
  return { address, tunnels, ask }
}

test("requests go through HTTPS_PROXY, and its faults are named without its password", async ({ box }) => {
  const { address, tunnels, ask } = await behindProxy(box)
  expect(await ask(`http://me:open-sesame@${address}`)).toMatchObject({ code: 0, out: "Done.\n" })
  expect(new Set(tunnels)).toEqual(new Set(["model.test:443"]))
  expect(box.model.headers[0].authorization).toContain(API_KEY)

  for (const [failure, words] of [
    [await ask(`http://me:wrong-sesame@${address}`), "the proxy refused with status 403"],
    [await ask(`socks5://me:open-sesame@${address}`), "the proxy must be an http"],
    [await ask(`http://me:open-sesame@${address}`, ""), "certificate"],
  ]) {
    expect(failure).toMatchObject({ code: 1, err: expect.stringContaining(words) })
    expect(failure.err).not.toMatch(/sesame|Retrying/)
  }
})

test("the Models API decides the choices, the window, thinking and effort, and is remembered", async ({ box }) => {
  const capabilities = { thinking: { types: { enabled: { supported: true } } }, effort: { low: { supported: true } } }
  box.model.models = [
    { id: "older", display_name: "Older", max_input_tokens: 50_000, max_tokens: 16_000, capabilities },
    { id: "vague", max_input_tokens: "many", max_tokens: null, capabilities: null },
    { id: "gone", lifecycle: "retired" },
  ]
  box.settings({ model: "older", effort: "max" })
  await box.finish(["-p", "Hi"])
  await box.finish(["-p", "Hi"])
  box.model.models = undefined

  const editor = await box.editor()
  expect(editor.session.configOptions[1].options.map(({ name }) => name)).toEqual(["Older", "vague"])
  await editor.prompt()
  expect(box.model.requests.at(-1)).toMatchObject({ max_tokens: 16_000, thinking: { type: "enabled" } })
  expect(box.model.requests.at(-1).output_config).toBeUndefined()
  await editor.send("session/set_config_option", { configId: "model", value: "vague" })
  await editor.prompt()
  expect(editor.updates("usage_update").map(({ size }) => size)).toEqual([50_000, 200_000])
})

test("each parameter that a server refuses is left out from then on", async ({ box }) => {
  box.settings({ effort: "high" })
  const editor = await box.editor()
  box.model.otherwise = (request) => {
    const extra = ["thinking", "output_config", "cache_control"].find((key) =>
      JSON.stringify(request).includes(`"${key}":`),
    )
    if (extra) return invalid(`${extra}: Extra inputs are not permitted`)
    return request.max_tokens > 4096 ? invalid("max_tokens must be at most 4096") : "Fine."
  }
  await editor.prompt()
  await editor.prompt()
  expect(box.model.requests[0].thinking).toEqual({ type: "adaptive", display: "summarized" })
  expect(box.model.requests).toHaveLength(6)
  expect(editor.text()).toBe("Fine.Fine.")
})

test("a parameter is not given up when leaving it out did not help", async ({ box }) => {
  const editor = await box.editor()
  box.model.otherwise = invalid("cache_control: this server is misconfigured")
  await expect(editor.prompt()).rejects.toThrow("misconfigured")
  box.model.otherwise = "Mended."
  await editor.prompt()
  expect(box.model.requests.map((request) => "cache_control" in request.system[0])).toEqual([true, false, true])
})

test("a stream under the wrong content type ends at its last event too", async ({ box }) => {
  const chunk = { choices: [{ delta: { content: "Plain." }, finish_reason: "stop" }] }
  const server = createServer((_, response) => response.write(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`))
  const baseUrl = `http://127.0.0.1:${await listen(server)}/v1`
  box.settings({ model: "mine/m", providers: { mine: { baseUrl, models: { m: { contextWindow: 32_768 } } } } })
  expect(await box.finish(["-p", "Hi"])).toMatchObject({ code: 0, out: "Plain.\n" })
})

test("a small window is learnt from the server's complaint", async ({ box }) => {
  const editor = await box.editor({ args: ["--model", "small"] })
  box.model.otherwise = ({ max_tokens }) =>
    max_tokens > 28_000 ? invalid("max_tokens is too large: the maximum context length is 32768 tokens") : "Fine."
  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.updates("usage_update")).toMatchObject([{ size: 32_768 }])
  expect(box.model.summaries).toEqual([])
})

test("a server that does not stream, reuses call ids and counts no tokens still works", async ({ box }) => {
  const editor = await box.editor({ args: ["--model", "org/coder:7b"] })
  const reply = { whole: true, inputTokens: 0, calls: [{ name: "glob", input: { pattern: "*" }, id: "call_0" }] }
  const long = { whole: true, inputTokens: 0, text: "word ".repeat(140_000), ...call("glob", { pattern: "*" }) }
  box.model.will(reply, reply, long)
  expect(await editor.prompt()).toBe("end_turn")
  expect(editor.cards().map(({ status }) => status)).toEqual(["completed", "completed", "completed"])
  expect(box.model.requests[0]).not.toHaveProperty("thinking")
  expect(box.model.sent()).toContain("A summary.")
})

test("a wrong ANTHROPIC_BASE_URL is named by a prompt and by doctor", async ({ box }) => {
  const website = await listen(createServer((_, response) => response.end("<html>Welcome</html>")))
  for (const [ANTHROPIC_BASE_URL, words] of [
    [`${box.model.url}/v1`, "Leave /v1 out"],
    [`http://127.0.0.1:${website}`, "not a Messages API reply"],
    ["127.0.0.1:1", "must be a URL"],
  ]) {
    const options = { env: { ANTHROPIC_BASE_URL } }
    expect(await box.finish(["-p", "Hi"], options)).toMatchObject({ code: 1, err: expect.stringContaining(words) })
    expect(await box.finish(["doctor"], options)).toMatchObject({ code: 1, out: expect.stringContaining(words) })
  }
})

test("the hour's cache is asked for when the settings say so", async ({ box }) => {
  box.settings({ cacheTtl: "1h" })
  await (await box.editor()).prompt()
  expect(box.model.requests[0].system[0].cache_control).toEqual({ type: "ephemeral", ttl: "1h" })
})

test("a gateway that knows only the older version of the API is spoken to in that", async ({ box }) => {
  box.model.will(invalid("anthropic-version: must be 2023-06-01"))
  expect(await (await box.editor()).prompt()).toBe("end_turn")
  expect(box.model.headers.map((headers) => headers["anthropic-version"])).toEqual(["2026-10-21", "2023-06-01"])
})

test("a compatible server gets the key in both of the usual headers", async ({ box }) => {
  await (await box.editor({ env: { ANTHROPIC_API_KEY: "dummy" } })).prompt()
  expect(box.model.headers[0]).toMatchObject({ authorization: "Bearer dummy", "x-api-key": "dummy" })
})
