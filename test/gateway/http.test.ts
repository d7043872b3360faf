import { once } from "node:events"
import { cpSync } from "node:fs"
import { request } from "node:http"
import { connect } from "node:net"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { expect } from "vitest"
import { WebSocket } from "ws"
import { MAX_LINE_BYTES } from "../../src/domain/limits.ts"
import { BEARER, startGateway } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { death, eventually, pidIn, test } from "../support/test.ts"

const HELLO = { method: "initialize", params: { protocolVersion: 1 } }

/** Opens a session and posts a prompt in it, without waiting for the answer. */
const postPrompt = async ({ origin, post }, cwd: string) => {
  await post(HELLO)
  const { sessionId } = (await post({ method: "session/new", params: { cwd } })).messages.at(-1).result
  const params = { sessionId, prompt: [{ type: "text", text: "Go." }] }
  return request(`${origin}/v1/acp`, { method: "POST", headers: BEARER })
    .on("error", () => {})
    .end(JSON.stringify({ jsonrpc: "2.0", id: 2, method: "session/prompt", params }))
}

test("each route has its status, with the token and without, and every answer has the safety headers", async ({
  box,
}) => {
  const { http } = await startGateway(box)
  const cases: Array<[string, string, number, number]> = [
    ["GET", "/", 200, 401],
    ["HEAD", "/", 200, 401],
    ["POST", "/", 404, 401],
    ["GET", "/index.html", 200, 401],
    ["GET", "/style.css", 200, 200],
    ["GET", "/pair", 303, 401],
    ["GET", "/acp", 426, 401],
    ["GET", "/v1/acp", 405, 401],
    ["POST", "/v1/acp/", 404, 401],
    ["POST", "/V1/ACP", 404, 401],
    ["GET", "/%zz", 404, 401],
  ]
  for (const [method, path, ...statuses] of cases) {
    const responses = [await http(method, path, BEARER), await http(method, path)]
    expect(
      responses.map(({ status }) => status),
      `${method} ${path}`,
    ).toEqual(statuses)
    for (const { headers } of responses) {
      expect(headers).toMatchObject({ "x-content-type-options": "nosniff", "referrer-policy": "no-referrer" })
      expect(headers["content-security-policy"]).toContain("frame-ancestors 'none'")
    }
    expect(responses[1].headers.connection).toBe("close")
  }
})

test("a file of the page that has not changed is not sent again", async ({ box }) => {
  const { http } = await startGateway(box)
  const { etag } = (await http("GET", "/", BEARER)).headers
  expect(await http("GET", "/", { ...BEARER, "if-none-match": etag })).toMatchObject({ status: 304, body: "" })
})

test("a body that passes the limit without a declared length is refused once it does", async ({ box }) => {
  const { origin } = await startGateway(box)
  const sending = request(`${origin}/v1/acp`, { method: "POST", headers: BEARER })
  sending.write(Buffer.alloc(MAX_LINE_BYTES + 1, " "))
  const [response] = await once(sending, "response")
  await once(sending.end(Buffer.alloc(1 << 20, " ")), "finish")
  expect([response.statusCode, JSON.parse(await text(response)).messages[0].error.code]).toEqual([413, -32600])
})

test("a frame over the limit closes its WebSocket, and the gateway goes on", async ({ box }) => {
  const { origin, post } = await startGateway(box)
  const socket = new WebSocket(`${origin.replace("http", "ws")}/acp`, { headers: BEARER }).on("error", () => {})
  await once(socket, "open")
  socket.send(Buffer.alloc(MAX_LINE_BYTES + 1, " "))
  expect(await new Promise((resolve) => socket.on("close", resolve))).toBe(1009)
  expect((await post(HELLO)).status).toBe(200)
})

test("a posted prompt goes on when its caller hangs up", async ({ box }) => {
  const gateway = await startGateway(box, ["--yes"])
  box.model.will(async () => {
    await new Promise((resolve) => posting.destroy().on("close", resolve))
    // By the time of this answer the gateway has seen the other connection close.
    await gateway.post({ method: "session/list", params: {} })
    return call("bash", { command: "touch ran" })
  })
  const posting = await postPrompt(gateway, box.cwd)
  await eventually(() => box.exists("ran"))
})

test("open requests do not keep the gateway from stopping in good order", async ({ box }) => {
  const gateway = await startGateway(box, ["--yes"])
  box.model.will(call("bash", { command: "trap 'touch stopped; exit' TERM; sleep 600 & echo $! > pid; wait" }))
  await postPrompt(gateway, box.cwd)
  const halfSent = connect(Number(new URL(gateway.origin).port), "127.0.0.1").on("error", () => {})
  halfSent.write("GET / HT")
  const pid = await pidIn(box, "pid")

  gateway.process.kill("SIGTERM")
  expect(await gateway.process.ended).toBe(0)
  await death(pid)
  // At the deadline the command would have had SIGKILL instead.
  expect(box.exists("stopped")).toBe(true)
})

test("an install that has lost its page says so, and still serves programs", async ({ box }) => {
  const install = join(box.home, "install")
  for (const part of ["tandem.cjs", "command"]) cpSync(join("dist", part), join(install, part), { recursive: true })
  box.command = join(install, "tandem.cjs")
  const gateway = await startGateway(box)

  const page = await gateway.http("GET", "/", BEARER)
  expect([page.status, page.body]).toEqual([500, expect.stringContaining(join(install, "web"))])
  expect((await gateway.post(HELLO)).messages.at(-1).result.protocolVersion).toBe(1)
})
