/**
 * The only way from a sandbox to the network. A name is looked up only once it is allowed, since the lookup itself
 * could carry data out, and the connection goes to the very address that was checked.
 */
import { lookup } from "node:dns/promises"
import * as http from "node:http"
import * as https from "node:https"
import { BlockList, connect, isIP, type Server } from "node:net"
import { networkInterfaces } from "node:os"
import { unescape } from "node:querystring"
import { type Duplex, pipeline } from "node:stream"
import { Effect, FiberSet, type Scope } from "effect"
import { MAX_SANDBOX_CONNECTIONS } from "../../domain/limits.ts"
import { messageOf } from "../../domain/text.ts"
import { Host } from "../../services/host.ts"
import { onRealClock } from "../../services/real-clock.ts"
import type { Destination, SandboxNetwork } from "../../services/sandbox.ts"
import { proxyFor } from "../system/http-request.ts"
import { portOf } from "../system/listen.ts"
import { orUndefined } from "../system/syscalls.ts"

/** The user's proxy may know names that this machine does not, so its own lookup is not waited for long. */
const LOOKUP_BESIDE_PROXY_MS = 1000
const THIS_MACHINE = "it is this machine, whose servers are out of the sandbox's reach"
const HOP_HEADERS = /^(proxy-.*|connection|keep-alive|host)$/

/** Link-local addresses count, since a cloud machine's credentials are served from one. */
const isThisMachine = (address: string): boolean => {
  const own = new BlockList()
  own.addSubnet("127.0.0.0", 8)
  own.addSubnet("0.0.0.0", 8)
  own.addSubnet("169.254.0.0", 16)
  own.addSubnet("::", 127, "ipv6")
  own.addSubnet("fe80::", 10, "ipv6")
  own.addAddress("fd00:ec2::254", "ipv6")
  const interfaces = Object.values(orUndefined(networkInterfaces) ?? {}).flatMap((list) => list ?? [])
  for (const { address: one, family } of interfaces) own.addAddress(one, family === "IPv6" ? "ipv6" : "ipv4")
  return own.check(address, isIP(address) === 6 ? "ipv6" : "ipv4")
}

/** Either the address that was checked, or the user's own proxy. */
type Way = { readonly address: string } | { readonly proxy: URL }

const callerOf = ({ headers }: http.IncomingMessage): string | undefined =>
  Buffer.from(headers["proxy-authorization"]?.replace(/^basic /i, "") ?? "", "base64")
    .toString()
    .split(":")[0] || undefined

const throughProxy = (
  proxy: URL,
  options: Omit<http.RequestOptions, "headers"> & { readonly headers: http.OutgoingHttpHeaders },
): http.ClientRequest => {
  const login = `${unescape(proxy.username)}:${unescape(proxy.password)}`
  const authorization = proxy.username && { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` }
  const headers = { ...options.headers, ...authorization }
  return (proxy.protocol === "https:" ? https : http).request(proxy.origin, { ...options, headers, agent: false })
}

const splice = (a: Duplex, b: Duplex): void => {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.on("error", () => to.destroy()).on("close", () => from.readableEnded || to.destroy())
    from.pipe(to)
  }
}

const tunnel = (way: Way, { port }: Destination, { host }: URL, client: Duplex, head: Buffer): void => {
  const refuse = (why: string): void => void client.end(`HTTP/1.1 502 Bad Gateway\r\n\r\n${why}\n`)
  const join = (remote: Duplex): void => {
    client.write("HTTP/1.1 200 OK\r\n\r\n")
    remote.removeAllListeners("error").write(head)
    splice(client, remote)
  }
  const target = /:\d+$/.test(host) ? host : `${host}:${port}`
  const remote =
    "proxy" in way
      ? throughProxy(way.proxy, { method: "CONNECT", path: target, headers: { host: target } })
          .on("connect", ({ statusCode }, socket, first) => {
            if (statusCode !== 200) {
              socket.destroy()
              return refuse(`Your proxy answered ${statusCode}.`)
            }
            socket.unshift(first)
            join(socket)
          })
          .end()
      : connect({ host: way.address, port, allowHalfOpen: true }, function (this: Duplex) {
          join(this)
        })
  remote.on("error", (error: Error) => refuse(messageOf(error)))
  client.on("close", () => remote.destroy())
}

const relay = (
  way: Way,
  { port }: Destination,
  url: URL,
  request: http.IncomingMessage,
  response: http.ServerResponse,
): void => {
  const kept = (headers: http.IncomingHttpHeaders): http.IncomingHttpHeaders =>
    Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)))
  const options = { method: request.method, headers: { ...kept(request.headers), host: url.host } }
  const outgoing =
    "proxy" in way
      ? throughProxy(way.proxy, { ...options, path: url.href })
      : http.request({ ...options, host: way.address, port, path: url.pathname + url.search, agent: false })
  outgoing.on("response", (answer) =>
    pipeline(answer, response.writeHead(answer.statusCode ?? 502, kept(answer.headers)), () => {}),
  )
  outgoing.on("error", (error) =>
    response.headersSent ? response.destroy() : response.writeHead(502).end(`${messageOf(error)}\n`),
  )
  response.on("close", () => outgoing.destroy())
  request.pipe(outgoing)
}

/** Serves the listener's connections until the scope closes, and gives its port. */
export const serveProxy = Effect.fnUntraced(function* (
  listener: Server,
  network: SandboxNetwork,
): Effect.fn.Return<number, never, Host | Scope.Scope> {
  const { env } = yield* Host
  const run = yield* FiberSet.makeRuntime()

  const findWay = Effect.fnUntraced(function* (destination: Destination, url: URL): Effect.fn.Return<Way, string> {
    const { host } = destination
    if (isIP(host) ? isThisMachine(host) : /(^|\.)localhost$/.test(host)) return yield* Effect.fail(THIS_MACHINE)
    const refusal = yield* network.admit(destination)
    if (refusal !== undefined) return yield* Effect.fail(refusal)
    const proxy = URL.parse(proxyFor(url, env) ?? "")
    const looking = Effect.tryPromise({ try: () => lookup(host, { all: true }), catch: () => "its name was not found" })
    const found = yield* proxy
      ? onRealClock(Effect.orElseSucceed(Effect.timeout(looking, LOOKUP_BESIDE_PROXY_MS), () => []))
      : looking
    if (found.some(({ address }) => isThisMachine(address))) return yield* Effect.fail(THIS_MACHINE)
    return proxy ? { proxy } : { address: (found.find(({ family }) => family === 4) ?? found[0])?.address ?? host }
  })

  const handle = (
    request: http.IncomingMessage,
    url: URL | null,
    proceed: (way: Way, destination: Destination, url: URL) => void,
    refuse: (text: string) => void,
  ): void => {
    if (!url || !/^([\w.-]+|\[.*\])$/.test(url.hostname)) return refuse("This is a proxy, and that is no address.\n")
    const host = url.hostname.replace(/^\[|\]$|\.+$/g, "")
    const destination = {
      caller: callerOf(request),
      host,
      port: Number(url.port) || (url.protocol === "https:" ? 443 : 80),
    }
    const onFailure = (why: string): void => {
      network.onRefused(destination, why)
      refuse(`The sandbox refused a connection to ${host}: ${why}.\n`)
    }
    const onSuccess = (way: Way): void => void (request.socket.destroyed || proceed(way, destination, url))
    run(Effect.match(findWay(destination, url), { onSuccess, onFailure }))
  }

  const server = http.createServer({ requestTimeout: 0 }, (request, response) =>
    handle(
      request,
      request.url?.startsWith("http://") ? URL.parse(request.url) : null,
      (way, destination, url) => relay(way, destination, url, request, response),
      (text) => response.writeHead(403, { "content-type": "text/plain" }).end(text),
    ),
  )
  server.on("connect", (request, client, head) =>
    handle(
      request,
      URL.parse(`https://${request.url}`),
      (way, destination, url) => tunnel(way, destination, url, client, head),
      (text) => client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${text}`),
    ),
  )

  const sockets = new Set<Duplex>()
  listener.maxConnections = MAX_SANDBOX_CONNECTIONS
  listener.on("connection", (socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)))
    server.emit("connection", socket)
  })
  yield* Effect.addFinalizer(() => Effect.sync(() => sockets.forEach((socket) => socket.destroy())))
  return portOf(listener)
})
