import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync, statSync } from "node:fs"
import { get } from "node:https"
import { join } from "node:path"
import { Redacted } from "effect"
import { expect } from "vitest"
import { MAX_LINE_BYTES } from "../../src/domain/limits.ts"
import { makeGuard } from "../../src/frontends/gateway/guard.ts"
import { BEARER, startGateway, TOKEN } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { test } from "../support/test.ts"

const HELLO = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 1 } })

test("both routes want the token, and refuse other sites and names", async ({ box }) => {
  const { http, client, origin } = await startGateway(box)
  const cases: Array<[Record<string, string>, number]> = [
    [{}, 401],
    [{ authorization: `Bearer ${TOKEN}x` }, 401],
    [{ authorization: `Basic ${TOKEN}` }, 401],
    [{ cookie: `tandem=${TOKEN}` }, 401],
    [{ ...BEARER, origin: "https://elsewhere.test" }, 403],
    [{ ...BEARER, origin: "http://127.0.0.1:1" }, 403],
    [{ ...BEARER, origin: "null" }, 403],
    [{ ...BEARER, host: "rebound.test" }, 403],
    [{ ...BEARER, host: "localhost@rebound.test" }, 403],
  ]
  for (const [headers, status] of cases) {
    expect((await http("POST", "/v1/acp", headers, HELLO)).status, JSON.stringify(headers)).toBe(status)
    await expect(client({}, headers)).rejects.toBeDefined()
  }
  expect((await http("POST", `/v1/acp?token=${TOKEN}`, {}, HELLO)).status).toBe(401)
  expect((await http("POST", "/v1/acp", { ...BEARER, origin }, HELLO)).status).toBe(200)
})

test("a pairing link sets a cookie that lets a browser in, and neither holds the token", async ({ box }) => {
  const { http, client, origin, pairingLink } = await startGateway(box)
  expect((await http("GET", "/pair?code=guess")).status).toBe(401)
  const { status, headers } = await http("GET", pairingLink.slice(origin.length))
  const [cookie] = headers["set-cookie"]

  expect([status, headers.location]).toEqual([303, "/"])
  expect(cookie).toMatch(/HttpOnly; SameSite/)
  expect(cookie + pairingLink).not.toContain(TOKEN)
  expect((await client({}, { cookie: `other=1; ${cookie.split(";")[0]}`, origin })).info.protocolVersion).toBe(1)
})

test("an exposed gateway takes addresses and its own names, and no others", () => {
  const publicUrl = new URL("https://box.tunnel.test")
  const { isOurs, cookieOf } = makeGuard({
    token: Redacted.make(TOKEN),
    tls: false,
    exposed: true,
    names: ["box"],
    publicUrl,
  })
  expect(
    ["192.0.2.7:7437", "[2001:db8::1]:7437", "BOX:7437", "box.tunnel.test", "rebound.test"].map((host) =>
      isOurs({ host }),
    ),
  ).toEqual([true, true, true, true, false])
  expect(isOurs({ host: "127.0.0.1:7437", origin: publicUrl.origin })).toBe(true)
  expect(["box.tunnel.test", "box:7437"].map((host) => cookieOf("0", { host }).endsWith("; Secure"))).toEqual([
    true,
    false,
  ])
})

test("a generated token is private, and reaches no output, command or log", async ({ box }) => {
  const gateway = await startGateway(box, ["--yes"], { TANDEM_LOG: "trace" })
  const path = join(box.home, ".local/share/tandem/gateway-token")
  const token = readFileSync(path, "utf8").trim()
  const client = await gateway.client({}, { authorization: `Bearer ${token}` })
  await client.open({ cwd: box.cwd })
  box.model.will(call("bash", { command: `env; cat ${path}` }))
  await client.prompt()

  expect(statSync(path).mode & 0o777).toBe(0o600)
  expect(box.model.results()[0].text).toContain("[redacted]")
  expect(gateway.process.out + gateway.process.err + box.read(box.logOf(client.sessionId))).not.toContain(token)
})

test("a body over the limit is refused, and the gateway goes on", async ({ box }) => {
  const { http } = await startGateway(box)
  const { status, body } = await http("POST", "/v1/acp", BEARER, " ".repeat(MAX_LINE_BYTES + 1))
  expect([status, JSON.parse(body).messages[0].error.code]).toEqual([413, -32600])
  expect((await http("POST", "/v1/acp", BEARER, HELLO)).status).toBe(200)
})

test("it serves TLS with --cert and --key", async ({ box }) => {
  const [cert, key] = [box.path("cert.pem"), box.path("key.pem")]
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject], {
    stdio: "ignore",
  })
  const { origin, pairingLink } = await startGateway(box, ["--cert", cert, "--key", key])
  const [response] = await once(get(pairingLink, { ca: readFileSync(cert) }), "response")
  expect(response.resume().headers["set-cookie"][0]).toContain("Secure")

  const editor = await box.editor({
    args: ["--connect", origin],
    env: { TANDEM_TOKEN: TOKEN, NODE_EXTRA_CA_CERTS: cert },
  })
  expect(await editor.prompt()).toBe("end_turn")
})

test("wrong flags and a port in use are named", async ({ box }) => {
  const { port } = new URL((await startGateway(box)).origin)
  box.write("junk.pem", "junk")
  const cases: Array<[Array<string>, number, RegExp]> = [
    [["--port", "http"], 2, /--port must be/],
    [["--cert", box.path("junk.pem")], 2, /go together/],
    [["--cert", box.path("junk.pem"), "--key", box.path("junk.pem")], 1, /certificate or the key/],
    [["--public-url", "https://box.tunnel.test"], 2, /at least 16 characters/],
    [["--port", port], 1, /in use/],
  ]
  for (const [args, code, message] of cases) {
    expect(await box.finish(["serve", ...args], { env: { TANDEM_TOKEN: "short" } })).toMatchObject({
      code,
      err: expect.stringMatching(message),
    })
  }
})
