/** The gateway's HTTP requests and upgrades. Each passes the guard before anything else is read. */
import { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from "node:http"
import type { Duplex } from "node:stream"
import { Clock, Effect, Predicate, type Scope } from "effect"
import { type WebSocket, WebSocketServer } from "ws"
import { type ConnectionServices, serveConnection } from "../../acp/v1/connection.ts"
import { MAX_LINE_BYTES } from "../../domain/limits.ts"
import { type Line, TOO_LONG } from "../../domain/lines.ts"
import { webSocketTransport } from "../../layers/transport/websocket.ts"
import { Transport } from "../../services/transport.ts"
import type { Guard } from "./guard.ts"
import { loadPage } from "./page.ts"
import { makePostAcp } from "./post-acp.ts"

export interface Routes {
  readonly request: (request: IncomingMessage, response: ServerResponse) => Effect.Effect<void>
  readonly upgrade: (
    request: IncomingMessage,
    wire: Duplex,
    head: Buffer,
  ) => Effect.Effect<void, never, ConnectionServices>
}

export interface Reply {
  readonly status: number
  readonly body: string | Uint8Array
  readonly headers?: OutgoingHttpHeaders
}

const HEADERS = {
  "content-type": "text/plain; charset=utf-8",
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
}
/** A refused request's body is never read, so its connection cannot be used again. */
const LAST = { connection: "close" }

const FOREIGN: Reply = {
  status: 403,
  headers: LAST,
  body: "This Host or Origin is not the gateway's. Behind a proxy, start it with --public-url.\n",
}
const UNKNOWN: Reply = {
  status: 401,
  headers: { ...LAST, "www-authenticate": "Bearer" },
  body: "Open the pairing link that `tandem serve` prints, or send the token as Authorization: Bearer.\n",
}
const NOT_FOUND: Reply = { status: 404, body: "Not found.\n" }

/** Undefined if the caller goes before it has sent everything. */
const readBody = (request: IncomingMessage): Effect.Effect<Line | undefined> =>
  Effect.callback((resume) => {
    if (Number(request.headers["content-length"]) > MAX_LINE_BYTES) return resume(Effect.succeed(TOO_LONG))
    const chunks: Array<Buffer> = []
    let size = 0
    request.on("data", (chunk: Buffer) => {
      size += chunk.length
      if (size <= MAX_LINE_BYTES) return void chunks.push(chunk)
      chunks.length = 0
      resume(Effect.succeed(TOO_LONG))
    })
    request.on("end", () => resume(Effect.succeed(Buffer.concat(chunks).toString())))
    request.on("error", () => resume(Effect.undefined))
  })

const send = (request: IncomingMessage, response: ServerResponse, { status, body, headers }: Reply): void => {
  response.writeHead(status, { ...HEADERS, "content-length": Buffer.byteLength(body), ...headers }).write(body)
  // Closing on a caller that is still sending would reset the connection before it read why.
  if (status === 413 && !request.complete) request.resume().once("end", () => response.end())
  else response.end()
}

const urlOf = ({ url = "/" }: IncomingMessage): URL => new URL(`http://gateway${url.startsWith("/") ? url : "/"}`)

export const makeRoutes = Effect.fnUntraced(function* (
  guard: Guard,
): Effect.fn.Return<Routes, never, ConnectionServices | Scope.Scope> {
  const postAcp = yield* makePostAcp
  const page = yield* loadPage
  const sockets = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: MAX_LINE_BYTES })

  const pair = Effect.fnUntraced(function* (request: IncomingMessage): Effect.fn.Return<Reply> {
    const cookie = guard.pair(
      // The page's form takes a whole pasted link.
      urlOf(request).searchParams.get("code")?.trim().split("code=").at(-1),
      request.headers,
      yield* Clock.currentTimeMillis,
    )
    if (cookie || guard.isAuthorised(request.headers))
      return { status: 303, body: "", headers: { location: "/", ...(cookie && { "set-cookie": cookie }) } }
    return {
      status: 401,
      body: "This pairing link has expired. Press Enter where `tandem serve` runs for a new one.\n",
    }
  })

  const post = Effect.fnUntraced(function* (request: IncomingMessage): Effect.fn.Return<Reply> {
    const body = yield* readBody(request)
    const posted =
      body === undefined
        ? undefined
        : yield* postAcp(body, [request.headers["acp-connection-id"]].find(Predicate.isString))
    if (!posted)
      return {
        status: 404,
        body: "There is no connection with that Acp-Connection-Id. Call initialize again, without it.\n",
      }
    const headers = {
      "content-type": "application/json",
      ...(posted.connectionId && { "acp-connection-id": posted.connectionId }),
    }
    return { status: body === TOO_LONG ? 413 : 200, body: posted.body, headers }
  })

  const route = (request: IncomingMessage): Effect.Effect<Reply> => {
    const { pathname } = urlOf(request)
    if (!guard.isOurs(request.headers)) return Effect.succeed(FOREIGN)
    if (pathname === "/pair") return pair(request)
    const isAuthorised = guard.isAuthorised(request.headers)
    const file = page(request, pathname, isAuthorised)
    if (file) return Effect.succeed(isAuthorised ? file : { ...file, headers: { ...file.headers, ...LAST } })
    if (!isAuthorised) return Effect.succeed(UNKNOWN)
    if (pathname === "/acp")
      return Effect.succeed({ status: 426, body: "This is a WebSocket.\n", headers: { upgrade: "websocket" } })
    if (pathname !== "/v1/acp") return Effect.succeed(NOT_FOUND)
    return request.method === "POST"
      ? post(request)
      : Effect.succeed({ status: 405, body: "Use POST.\n", headers: { allow: "POST" } })
  }

  const refusalOfUpgrade = (request: IncomingMessage): Reply | undefined => {
    if (!guard.isOurs(request.headers)) return FOREIGN
    if (!guard.isAuthorised(request.headers)) return UNKNOWN
    return urlOf(request).pathname === "/acp" ? undefined : NOT_FOUND
  }

  return {
    request: (request, response) => Effect.map(route(request), (reply) => send(request, response, reply)),
    upgrade: Effect.fnUntraced(function* (request, wire, head) {
      wire.on("error", () => {})
      const refusal = refusalOfUpgrade(request)
      if (refusal)
        return void wire.end(
          `HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`,
          () => wire.destroy(),
        )
      const socket = yield* Effect.callback<WebSocket | undefined>((resume) => {
        wire.once("close", () => resume(Effect.undefined))
        sockets.handleUpgrade(request, wire, head, (opened) => resume(Effect.succeed(opened)))
      })
      if (socket)
        yield* Effect.provideServiceEffect(serveConnection("guest"), Transport, webSocketTransport(socket, wire))
    }, Effect.scoped),
  }
})
