/** A gateway in a sandbox, and the ways to reach it. */
import { once } from "node:events"
import { request } from "node:http"
import { connect, createServer, type Socket } from "node:net"
import { text } from "node:stream/consumers"
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client"
import { WebSocket } from "ws"
import { Editor } from "./editor.ts"
import type { Env, Sandbox } from "./sandbox.ts"

export const TOKEN = "dummy-gateway-token-for-tests"
export const BEARER = { authorization: `Bearer ${TOKEN}` }

const linkIn = (output: string) => /\S+\/pair\?code=\S+/.exec(output)[0]

export const startGateway = async (box: Sandbox, args: Array<string> = [], env: Env = { TANDEM_TOKEN: TOKEN }) => {
  const process = box.run(["serve", "--port", "0", ...args], env)
  while (!/pair\?code=\S+\n/.test(process.out)) {
    if ((await Promise.race([once(process.stdout, "data"), process.ended.then(() => "ended")])) === "ended")
      throw new Error(process.err)
  }
  const [origin] = process.out.split("\n")

  const http = async (method: string, path: string, headers: object = {}, body?: string) => {
    const sent = request(origin + path, { method, headers }).end(body)
    const [[response]] = await Promise.all([once(sent, "response"), once(sent, "finish")])
    return { status: response.statusCode, headers: response.headers, body: await text(response) }
  }

  const pairingLink = linkIn(process.out)
  const newLink = async () => linkIn((await box.finish(["pair", "--port", new URL(origin).port])).out)
  /** The cookie that fetching a link earns, if any. */
  const fetchLink = async (link: string): Promise<string | undefined> =>
    (await http("GET", `/pair${new URL(link).search}`)).headers["set-cookie"]?.[0].split(";")[0]
  let lastPaired: Promise<string> | undefined

  return {
    process,
    origin,
    pairingLink,
    http,
    newLink,
    fetchLink,
    /** Pairs a new device, and gives its cookie. Each waits for the last, since a new link voids the one before. */
    pair: (userAgent = "") =>
      (lastPaired = Promise.resolve(lastPaired).then(async () => {
        const cookie = (await fetchLink(pairingLink)) ?? (await fetchLink(await newLink()))
        await http("POST", "/v1/acp", { cookie, "user-agent": userAgent })
        return cookie
      })),
    async post(message: object, headers: object = {}) {
      const response = await http(
        "POST",
        "/v1/acp",
        { ...BEARER, ...headers },
        JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }),
      )
      return { ...response, messages: response.status === 200 ? JSON.parse(response.body).messages : [] }
    },
    /** The official SDK's WebSocket client, initialized. */
    async client(capabilities: object = {}, headers: Record<string, string> = BEARER) {
      const editor = new Editor(createWebSocketStream(`${origin.replace("http", "ws")}/acp`, { WebSocket, headers }))
      box.editors.push(editor)
      await editor.initialize(capabilities)
      return editor
    },
  }
}

/** A TCP proxy whose connections can be cut, as a network cuts them. While `down`, it refuses new ones. */
export const flakyNetwork = async (origin: string) => {
  const sockets = new Set<Socket>()
  const network = {
    origin: "",
    down: false,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    [Symbol.dispose]: () => (network.cut(), void server.close()),
  }
  const server = createServer((near) => {
    if (network.down) return void near.destroy()
    const far = connect(Number(new URL(origin).port), "127.0.0.1")
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on("error", () => {}).on("close", () => to.destroy()))
      from.pipe(to)
    }
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  network.origin = `http://127.0.0.1:${server.address().port}`
  return network
}
