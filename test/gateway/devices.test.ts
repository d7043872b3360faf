import { createHmac } from "node:crypto"
import { once } from "node:events"
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Effect, Layer } from "effect"
import { TestClock } from "effect/testing"
import { expect } from "vitest"
import { WebSocket } from "ws"
import { DEVICE_LIFE_MS, PAIRING_MS } from "../../src/domain/limits.ts"
import { deviceNameOf } from "../../src/frontends/gateway/pairing/device-name.ts"
import { deviceFilesIn } from "../../src/frontends/gateway/pairing/devices.ts"
import { pairingLinkIn } from "../../src/frontends/gateway/pairing/pairing-link.ts"
import { nodeDisk } from "../../src/layers/system/disk.ts"
import { startGateway, TOKEN } from "../support/gateway.ts"
import type { Sandbox } from "../support/sandbox.ts"
import { test } from "../support/test.ts"

type Gateway = Awaited<ReturnType<typeof startGateway>>

const IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Version/17.5 Mobile/15E148 Safari/604.1"
const PIXEL = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 Chrome/130.0.0.0 Mobile Safari/537.36"

/** A gateway whose token is its own, so that no earlier release can have paired a browser with it. */
const startFresh = (box: Sandbox) => startGateway(box, [], {})
const stop = ({ process }: Gateway) => (process.kill(), process.ended)
const isLetIn = async ({ http }: Gateway, cookie: string) => (await http("POST", "/v1/acp", { cookie })).status === 200
const listed = async (box: Sandbox) =>
  (await box.finish(["devices", "--json"])).out
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line))
const openSocket = async ({ origin }: Gateway, cookie: string) => {
  const socket = new WebSocket(`${origin.replace("http", "ws")}/acp`, { headers: { cookie } })
  await once(socket, "open")
  return socket
}
const storedFiles = (box: Sandbox) =>
  readdirSync(join(box.home, ".local/share/tandem/devices"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))

test("a link pairs the first browser that connects, and a preview does not use it up", async ({ box }) => {
  const gateway = await startFresh(box)
  const preview = await gateway.fetchLink(gateway.pairingLink)
  expect((await gateway.http("GET", "/", { cookie: preview, accept: "text/html" })).status).toBe(200)
  expect(await listed(box)).toEqual([])

  const phone = await gateway.fetchLink(gateway.pairingLink)
  await Promise.all([1, 2].map(() => gateway.client({}, { cookie: phone, "user-agent": IPHONE })))
  expect(await listed(box)).toMatchObject([{ name: "Safari on iPhone", seenAt: expect.any(String) }])
  expect(gateway.process.err).toContain("Paired Safari on iPhone.")
  expect([await isLetIn(gateway, phone), await isLetIn(gateway, preview)]).toEqual([true, false])

  const again = await gateway.http("GET", gateway.pairingLink.slice(gateway.origin.length))
  expect([again.status, again.headers["set-cookie"]]).toEqual([401, undefined])
  expect(again.body).toMatch(/role="alert">\s*That link has expired or been used/)
})

test("of two browsers that take up one link at once, one is paired", async ({ box }) => {
  const gateway = await startFresh(box)
  const cookies = await Promise.all([1, 2].map(() => gateway.fetchLink(gateway.pairingLink)))
  expect((await Promise.all(cookies.map((cookie) => isLetIn(gateway, cookie)))).filter(Boolean)).toHaveLength(1)
})

test("tandem pair gives a link that replaces the last, and says when it cannot", async ({ box }) => {
  const refusal = { code: 1, out: "", err: expect.stringContaining("No gateway is running") }
  expect(await box.finish(["pair"])).toMatchObject(refusal)
  const gateway = await startGateway(box, ["--public-url", "https://box.tunnel.test"])
  const offered = await gateway.fetchLink(gateway.pairingLink)
  const link = await gateway.newLink()

  expect(link).toMatch(/^https:\/\/box\.tunnel\.test\/pair\?code=/)
  expect([await gateway.fetchLink(gateway.pairingLink), await isLetIn(gateway, offered)]).toEqual([undefined, false])
  expect(await isLetIn(gateway, await gateway.fetchLink(link))).toBe(true)

  const second = await startGateway(box)
  expect(await box.finish(["pair"])).toMatchObject({ code: 2, err: expect.stringContaining("Choose one with --port") })
  second.process.kill("SIGKILL")
  await Promise.all([second.process.ended, stop(gateway)])
  expect(await box.finish(["pair"])).toMatchObject(refusal)
})

test("signing a device out closes its connections, and leaves the others", async ({ box }) => {
  const gateway = await startFresh(box)
  const [lost, kept] = [await gateway.pair(IPHONE), await gateway.pair(PIXEL)]
  const closed = Promise.all(
    [await openSocket(gateway, lost), await openSocket(gateway, lost)].map((socket) => once(socket, "close")),
  )
  const other = await gateway.client({}, { cookie: kept })
  const [, { id }] = await listed(box)

  expect((await box.finish(["devices", "sign-out", id.slice(0, 8)])).out).toBe(`Signed out ${id}: Safari on iPhone.\n`)
  await closed
  expect(await isLetIn(gateway, lost)).toBe(false)
  await other.open({ cwd: box.cwd })
  expect((await box.finish(["devices"])).out).toMatch(/^\w{12} {2}paired .* seen \d.* Chrome on Android\n$/)
})

test("devices outlast the gateway, can be signed out while it is down, and end with the token", async ({ box }) => {
  const first = await startFresh(box)
  const [lost, kept] = [await first.pair(), await first.pair()]
  const code = new URL(await first.newLink()).searchParams.get("code")
  await stop(first)
  for (const path of storedFiles(box)) {
    expect(statSync(path).mode & 0o777).toBe(0o600)
    for (const secret of [lost.split("=")[1], kept.split("=")[1], code])
      expect(path + readFileSync(path, "utf8")).not.toContain(secret)
  }
  await box.finish(["devices", "sign-out", (await listed(box))[1].id])

  const second = await startFresh(box)
  expect([await isLetIn(second, lost), await isLetIn(second, kept)]).toEqual([false, true])
  await stop(second)
  const third = await startGateway(box)
  const [name] = (await third.pair()).split("=")
  expect(await isLetIn(third, kept.replace(/^[^=]*/, name))).toBe(false)

  // The first token may be used again, so a gateway with another must not hide its devices.
  await box.finish(["devices", "sign-out", "all"])
  expect(await isLetIn(await startFresh(box), kept)).toBe(false)
})

test("a browser that an earlier release paired stays so, and becomes a device of its own", async ({ box }) => {
  const derive = (purpose: string) => createHmac("sha256", TOKEN).update(purpose).digest("hex")
  const shared = `tandem-${derive("name").slice(0, 8)}=${derive("cookie")}`
  const gateway = await startGateway(box)
  const closed = once(await openSocket(gateway, shared), "close")
  const page = await gateway.http("GET", "/", { cookie: shared, accept: "text/html", "user-agent": IPHONE })
  const [own] = page.headers["set-cookie"][0].split(";")
  const devices = await listed(box)
  expect(page.status).toBe(200)
  expect(devices.map(({ name }) => name)).toEqual(["Safari on iPhone", "Any browser paired by an earlier release"])

  await box.finish(["devices", "sign-out", devices[1].id])
  await closed
  await stop(gateway)
  const next = await startGateway(box)
  expect([await isLetIn(next, shared), await isLetIn(next, own)]).toEqual([false, true])
})

test("tandem devices names what is wrong, skips a damaged record, and signs out all", async ({ box }) => {
  const gateway = await startFresh(box)
  const damaged = await gateway.pair()
  writeFileSync(storedFiles(box)[0], "{")
  const cookie = await gateway.pair()
  expect([await isLetIn(gateway, damaged), (await listed(box)).length]).toEqual([false, 1])

  for (const [words, code, err] of [
    [["sign-out"], 2, /sign-out ID/],
    [["remove", "all"], 2, /sign-out ID/],
    [["sign-out", "../link"], 1, /No device has an id/],
  ] as const)
    expect(await box.finish(["devices", ...words])).toMatchObject({ code, err: expect.stringMatching(err) })
  await box.finish(["devices", "sign-out", "all"])
  expect([await isLetIn(gateway, cookie), await listed(box)]).toEqual([false, []])
})

test("a client is told which device it is, and only a gateway has devices", async ({ box }) => {
  const gateway = await startGateway(box)
  const phone = await gateway.client({}, { cookie: await gateway.pair(IPHONE) })
  const program = await gateway.client()
  const { devices, current } = await phone.send("_tandem/devices")
  expect(devices[0]).toMatchObject({ id: current, name: "Safari on iPhone" })
  expect(await program.send("_tandem/devices")).toEqual({ devices })

  for (const id of [current, current, "../link"]) expect(await program.send("_tandem/sign_out", { id })).toEqual({})
  expect(await listed(box)).toEqual(devices.slice(1))
  await expect((await box.editor()).send("_tandem/devices")).rejects.toMatchObject({ code: -32601 })
})

test("a link and a device expire", ({ box }) =>
  Effect.gen(function* () {
    const link = yield* pairingLinkIn(box.path("devices"))
    const devices = yield* deviceFilesIn(box.path("devices"))
    const code = yield* link.renew
    const id = yield* devices.add("secret", "A phone")
    yield* TestClock.setTime(PAIRING_MS)
    const offer = yield* link.offer(code, TOKEN)
    expect(yield* link.isOffered(offer, TOKEN)).toBe(true)
    yield* TestClock.setTime(PAIRING_MS + 1)
    expect([yield* link.offer(code, TOKEN), yield* link.isOffered(offer, TOKEN)]).toEqual([undefined, false])
    expect(yield* devices.identify("secret")).toBe(id)
    yield* TestClock.setTime(DEVICE_LIFE_MS + 1)
    expect([yield* devices.identify("secret"), yield* devices.list]).toEqual([undefined, []])
  }).pipe(Effect.provide(Layer.merge(nodeDisk, TestClock.layer())), Effect.runPromise))

test("a device's name holds none of the client's own text", () => {
  const agents = [`${PIXEL} EdgA/130.0`, "Mozilla/5.0 (Macintosh; rv:132.0) Firefox/132.0", "\u001b[2J<b>", undefined]
  expect(agents.map((agent) => deviceNameOf(agent))).toEqual([
    "Edge on Android",
    "Firefox on Mac",
    "Unknown browser",
    "Unknown browser",
  ])
})
