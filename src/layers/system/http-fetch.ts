/**
 * `fetch` over `node:http`, for the SDKs that take one. Node's own ignores `HTTPS_PROXY`, and measures 5 to 10 MB
 * more memory after a first request. Through Effect's `NodeHttpClient`, loading included, that request takes 1.4
 * times as long (68 ms against 50).
 */
import type { Agent, IncomingMessage } from "node:http"
import type { Environment } from "../../services/host.ts"
import { isLoopback } from "./loopback.ts"
import { codeOf } from "./syscalls.ts"

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>

const MAX_REDIRECTS = 5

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

export const agentFor = async (url: URL, env: Environment): Promise<Agent | undefined> => {
  const proxy = proxyFor(url, env)
  if (proxy === undefined) return undefined
  // The address is not quoted, since it may hold a password.
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy)) throw new Error("the proxy must be an http:// or https:// URL")
  const { ProxyAgent } = await import("./proxy-agent.ts")
  if (!agents.has(proxy)) agents.set(proxy, new ProxyAgent(proxy, { keepAlive: true }))
  return agents.get(proxy)
}

const toResponse = (incoming: IncomingMessage): Response => {
  const { statusCode: status = 502, headersDistinct } = incoming
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) => values.map((value) => [name, value]))
  if ([204, 205, 304].includes(status)) {
    incoming.resume()
    return new Response(null, { status, headers })
  }
  const chunks: AsyncIterator<Uint8Array> = incoming[Symbol.asyncIterator]()
  const body = new ReadableStream<Uint8Array>({
    pull: async (controller) => {
      const next = await chunks.next()
      if (next.done) controller.close()
      else controller.enqueue(next.value)
    },
    cancel: () => void incoming.destroy(),
  })
  return new Response(body, { status, headers })
}

/** With `stallMs`, a connection that is silent for that long fails, before the headers or after them. */
export const httpFetch = (env: Environment, stallMs = 0): Fetch => {
  const send = async (url: URL, init: RequestInit, redirects: number): Promise<Response> => {
    const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http")
    const options = {
      method: init.method,
      headers: Object.fromEntries(new Headers(init.headers)),
      signal: init.signal ?? undefined,
      agent: await agentFor(url, env),
      timeout: stallMs,
    }
    const body =
      typeof init.body === "string" || init.body instanceof Uint8Array || !init.body
        ? init.body
        : Buffer.from(await new Response(init.body).arrayBuffer())
    const incoming = await new Promise<IncomingMessage | "stale">((resolve, reject) => {
      let response: IncomingMessage | undefined
      const outgoing = request(url, options, (received) => {
        response = received.on("error", () => {})
        resolve(response)
      })
      if (stallMs > 0) {
        const giveUp = (): void => {
          const error = new Error(`it was silent for ${stallMs / 1000} s`)
          const silent = response ?? outgoing
          silent.destroy(error)
          reject(error)
        }
        // Until a proxy has opened its tunnel there is no socket to time out.
        const tunnel = setTimeout(giveUp, stallMs).unref()
        outgoing.on("socket", () => clearTimeout(tunnel)).on("timeout", giveUp)
      }
      // The agent would pass the proxy's refusal off as the server's own answer.
      outgoing.on("proxyConnect", ({ statusCode }: { readonly statusCode: number }) => {
        if (statusCode === 200) return
        outgoing.destroy()
        reject(new Error(`the proxy refused with status ${statusCode}`))
      })
      // A server may close a kept connection just as it is used again, as llama-server does after every stream.
      outgoing.on("error", (error) =>
        outgoing.reusedSocket && ["ECONNRESET", "EPIPE"].includes(String(codeOf(error)))
          ? resolve("stale")
          : reject(error),
      )
      outgoing.end(body ?? undefined)
    })
    if (incoming === "stale") return send(url, init, redirects)

    // Only a redirect that keeps the method and the origin is followed, since the headers hold credentials.
    const { location } = incoming.headers
    const next = location && [307, 308].includes(incoming.statusCode ?? 0) ? new URL(location, url) : undefined
    if (next?.origin !== url.origin || init.redirect === "manual" || redirects === MAX_REDIRECTS)
      return toResponse(incoming)
    incoming.resume()
    return send(next, init, redirects + 1)
  }
  return async (input, init = {}) => send(new URL(input instanceof Request ? input.url : input), init, 0)
}
