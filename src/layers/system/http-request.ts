/**
 * One request over `node:http`, through the proxy that the environment names. Node's `fetch` ignores `HTTPS_PROXY`, and
 * measures 5 to 10 MB more memory after a first request. Through Effect's `NodeHttpClient`, loading included, that
 * request takes 1.4 times as long (68 ms against 50).
 */
import type { Agent, IncomingMessage } from "node:http"
import type { Environment } from "../../services/host.ts"
import { isLoopback } from "./loopback.ts"
import { codeOf } from "./syscalls.ts"

const MAX_REDIRECTS = 5

/** The proxy is named wrongly, or turns the user away. No retry mends that. */
export class ProxySetupError extends Error {}

/** The proxy that the environment names for `url`, as curl would choose it. Loopback is never proxied. */
export const proxyFor = ({ protocol, hostname, host }: URL, env: Environment): string | undefined => {
  const variable = (name: string): string | undefined => env[name.toLowerCase()] || env[name]
  const isExempt = (variable("NO_PROXY") ?? "")
    .split(/[\s,]+/)
    .map((entry) => entry.toLowerCase().replace(/^\*?\./, ""))
    .some((entry) => entry === "*" || (entry !== "" && (entry === host || `.${hostname}`.endsWith(`.${entry}`))))
  const proxy = variable(/^(https|wss):/.test(protocol) ? "HTTPS_PROXY" : "HTTP_PROXY")
  if (!proxy || isExempt || isLoopback(hostname)) return undefined
  return proxy.includes("://") ? proxy : `http://${proxy}`
}

const agents = new Map<string, Agent>()

export const agentFor = async (url: URL, env: Environment, keepAlive = true): Promise<Agent | undefined> => {
  const proxy = proxyFor(url, env)
  if (proxy === undefined) return undefined
  // The address is not quoted, since it may hold a password.
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy))
    throw new ProxySetupError("the proxy must be an http:// or https:// URL")
  const { ProxyAgent } = await import("./proxy-agent.ts")
  if (!keepAlive) return new ProxyAgent(proxy)
  if (!agents.has(proxy)) agents.set(proxy, new ProxyAgent(proxy, { keepAlive: true }))
  return agents.get(proxy)
}

export interface HttpOptions {
  readonly method: string | undefined
  readonly headers: Readonly<Record<string, string>>
  readonly body: string | Uint8Array | undefined
  readonly signal: AbortSignal | undefined
  readonly env: Environment
  /** A connection that is silent for this long fails, before the headers or after them. */
  readonly silenceMs?: number
  readonly redirectsLeft?: number
  /** It gets a connection of its own, since a request on a kept one that breaks is sent again. */
  readonly atMostOnce?: boolean
}

export const httpRequest = async (url: URL, options: HttpOptions): Promise<IncomingMessage> => {
  const { method, headers, body, signal, env, silenceMs = 0, redirectsLeft = MAX_REDIRECTS } = options
  const { request } = process.getBuiltinModule(url.protocol === "https:" ? "node:https" : "node:http")
  const agent = (await agentFor(url, env, !options.atMostOnce)) ?? (options.atMostOnce ? false : undefined)
  const incoming = await new Promise<IncomingMessage | "stale">((resolve, reject) => {
    let response: IncomingMessage | undefined
    const outgoing = request(url, { method, headers, signal, agent, timeout: silenceMs }, (received) => {
      response = received.on("error", () => {})
      resolve(response)
    })
    if (silenceMs > 0) {
      const giveUp = (): void => {
        const error = new Error(`it was silent for ${silenceMs / 1000} s`)
        const silent = response ?? outgoing
        silent.destroy(error)
        reject(error)
      }
      // Until a proxy has opened its tunnel there is no socket to time out.
      const tunnel = agent ? setTimeout(giveUp, silenceMs).unref() : undefined
      outgoing.on("socket", () => clearTimeout(tunnel)).on("timeout", giveUp)
    }
    // After an abort just as a response ends, Node takes its own listener off the socket before the error is emitted.
    outgoing.on("socket", (socket) => outgoing.reusedSocket || socket.on("error", () => {}))
    // The agent would pass the proxy's refusal off as the server's own answer.
    outgoing.on("proxyConnect", ({ statusCode }: { readonly statusCode: number }) => {
      if (statusCode === 200) return
      outgoing.destroy()
      const message = `the proxy refused with status ${statusCode}`
      reject(statusCode >= 400 && statusCode < 500 ? new ProxySetupError(message) : new Error(message))
    })
    // A server may close a kept connection just as it is used again, as llama-server does after every stream.
    outgoing.on("error", (error) =>
      outgoing.reusedSocket && ["ECONNRESET", "EPIPE"].includes(String(codeOf(error)))
        ? resolve("stale")
        : reject(error),
    )
    outgoing.end(body)
  })
  if (incoming === "stale") return httpRequest(url, options)

  // Only a redirect that keeps the method and the origin is followed, since the headers hold credentials.
  const { location } = incoming.headers
  const next = location && [307, 308].includes(incoming.statusCode ?? 0) ? new URL(location, url) : undefined
  if (next?.origin !== url.origin || redirectsLeft === 0) return incoming
  incoming.resume()
  return httpRequest(next, { ...options, redirectsLeft: redirectsLeft - 1 })
}
