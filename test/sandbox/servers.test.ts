import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { connect, createServer } from "node:net"
import { networkInterfaces } from "node:os"
import { buffer, text } from "node:stream/consumers"
import { expect, onTestFinished } from "vitest"
import { asked, type AutoBox, inOneSetup, inTwoSetups } from "../support/auto.ts"
import { bash, play, success } from "../support/calls.ts"
import { startGateway } from "../support/gateway.ts"
import { call } from "../support/model-server.ts"
import { freePort } from "../support/ports.ts"
import { eventually } from "../support/test.ts"

const HAS_IPV6 = JSON.stringify(networkInterfaces()).includes('"::1"')

/** Each of these listens on the ports that it is given. */
const SERVERS = {
  "web.cjs": `require("http").createServer((request, response) =>
    request.method === "POST" ? request.pipe(response) : response.end("page " + (request.headers.cookie ?? "")))`,
  "greeter.cjs": `require("net").createServer({ allowHalfOpen: true }, (socket) => (socket.write("hello "), socket.pipe(socket)))`,
}

const serve = async (box: AutoBox, editor, name: string, ports: Array<number>, host = "127.0.0.1") => {
  box.write(name, `for (const port of process.argv.slice(3)) ${SERVERS[name]}.listen(port, process.argv[2])`)
  const results = await play(box, editor, bash(`node ${name} ${host} ${ports.join(" ")}`, { background: true }))
  // A question would mean that it runs outside the sandbox, where no word of its ports would ever come.
  expect([results, asked(editor)], editor.text()).toEqual([[success("Started job")], []])
}

const told = async (editor, port: number, words: string) => {
  await editor.until(() => editor.text().includes(`${port}.`))
  expect(editor.text()).toContain(words)
}
const forwarded = (editor, port: number) => told(editor, port, `forwarded to http://127.0.0.1:${port}`)
const refused = (editor, port: number, why: string) =>
  told(editor, port, `port ${port}. It is not forwarded, since ${why}`)
const isClosed = (port: number) => {
  const socket = connect(port, "127.0.0.1")
  return once(socket, "connect").then(() => (socket.destroy(), false), Boolean)
}

inTwoSetups((test) => {
  test("a dev server answers the next command and the user's browser, until it is stopped", async ({ box }) => {
    const port = await freePort()
    const editor = await box.editor()
    await serve(box, editor, "web.cjs", [port])
    await forwarded(editor, port)
    expect(await editor.run(`curl -sS localhost:${port}`)).toEqual([success("page")])

    const url = `http://127.0.0.1:${port}`
    const pages = await Promise.all(Array.from({ length: 30 }, () => fetch(url).then((response) => response.text())))
    expect(new Set(pages)).toEqual(new Set(["page "]))
    const body = randomBytes(8_000_000)
    expect(body.equals(await buffer((await fetch(url, { method: "POST", body })).body))).toBe(true)

    await play(box, editor, call("job", { id: 1, kill: true }))
    await eventually(() => isClosed(port))
    expect(asked(editor)).toEqual([])
  })
})

inOneSetup((test) => {
  test.for(["127.0.0.1", "0.0.0.0", ...(HAS_IPV6 ? ["::1"] : [])])(
    "a server on %s can speak first, and answer after the client has finished",
    async (host, { box }) => {
      const port = await freePort()
      const editor = await box.editor()
      await serve(box, editor, "greeter.cjs", [port], host)
      await forwarded(editor, port)
      const socket = connect(port, host === "::1" ? host : "127.0.0.1")
      await once(socket, "readable")
      const words = "x".repeat(2_000_000)
      expect((await text(socket.end(words))) === `hello ${words}`).toBe(true)
    },
  )

  test("the gateway's port, a provider's and one in use are not forwarded, and the gateway's cookie is withheld", async ({
    box,
  }) => {
    const [port, own, provider, taken] = [await freePort(), await freePort(), await freePort(), await freePort()]
    const other = createServer((socket) => socket.end("the user's own"))
    await once(other.listen(taken, "127.0.0.1"), "listening")
    onTestFinished(() => void other.close())
    box.settings({ providers: { mine: { api: "chat", baseUrl: `http://127.0.0.1:${provider}/v1` } } })
    const gateway = await startGateway(box, ["--port", String(own)])
    const editor = await gateway.client()
    await editor.open({ cwd: box.cwd })
    await serve(box, editor, "web.cjs", [own, provider, taken, port])
    await forwarded(editor, port)
    await refused(editor, own, "that is the gateway's port")
    await refused(editor, provider, "that is the port of the provider mine")
    await refused(editor, taken, "another program")
    expect(await isClosed(provider)).toBe(true)
    expect(await text(connect(taken, "127.0.0.1"))).toBe("the user's own")

    const { headers } = await gateway.http("GET", gateway.pairingLink.slice(gateway.origin.length))
    const [cookie] = headers["set-cookie"][0].split(";")
    const page = await fetch(`http://127.0.0.1:${port}`, { headers: { cookie: `mine=1; ${cookie}; last=2` } })
    expect(await page.text()).toBe(`page mine=1; ${cookie.replace(/(?<==.*)./g, "0")}; last=2`)
  })
})
