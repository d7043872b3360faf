/**
 * Which routes a request can reach. The router is chosen before anything but the headers is read, so a route needs
 * the token or a device's cookie unless it is listed as public here.
 */
import * as NodeHttpServerRequest from "@effect/platform-node/NodeHttpServerRequest"
import { Effect, Layer, type Scope } from "effect"
import { FindMyWay, HttpRouter, type HttpServerError, HttpServerRequest, HttpServerResponse } from "effect/http"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import { CurrentDevice, Devices } from "../../services/devices.ts"
import type { Disk, DiskError } from "../../services/disk.ts"
import type { Guard } from "./guard.ts"
import { loadPage, type PageRoutes } from "./page.ts"
import type { Pairing } from "./pairing/pairing.ts"
import { postRoute } from "./post/post-route.ts"
import { plainText, type HttpResponse, withDefaultHeaders } from "./responses.ts"
import { asksForWebSocket, webSocketRoute } from "./websocket-route.ts"

const FOREIGN = plainText(
  403,
  "This Host or Origin is not the gateway's. Behind a proxy, start it with --public-url.\n",
)
const UNAUTHORISED = plainText(
  401,
  "Open the pairing link that `tandem serve` prints, or send the token as Authorization: Bearer.\n",
  { "www-authenticate": "Bearer" },
)
const NO_DEVICES = plainText(500, "The gateway cannot read or write its list of devices. Its log says why.\n")
const NOT_FOUND = plainText(404, "Not found.\n")

/** Nobody reads the body of a request that has no token, so its connection cannot be used again. */
const closing = HttpServerResponse.setHeader("connection", "close")

/** A browser whose cookie no longer counts is told to forget what the page kept there, such as drafts. */
const clearingStorage = HttpServerResponse.setHeader("clear-site-data", '"storage"')

/** Where a browser lands that has a cookie, or has just been offered one. */
const toPage = (headers: Record<string, string> = {}): HttpResponse => plainText(303, "", { location: "/", ...headers })

const pairRoute = (guard: Guard, pairing: Pairing, { expired }: PageRoutes): Route =>
  HttpRouter.route(
    "*",
    "/pair",
    Effect.fnUntraced(function* ({ headers }) {
      const params = yield* HttpServerRequest.ParsedSearchParams
      // The page's form takes a whole pasted link.
      const code = [params.code].flat()[0]?.trim().split("code=").at(-1)
      const secret = yield* pairing.offer(code ?? "")
      return secret === undefined ? expired(headers) : toPage({ "set-cookie": guard.cookieOf(secret, headers) })
    }),
  )

type Handler<Failure = never> = Effect.Effect<
  HttpResponse,
  HttpServerError.HttpServerError | Failure,
  ConnectionServices | HttpServerRequest.HttpServerRequest | Scope.Scope
>

type Route = HttpRouter.Route<HttpServerError.HttpServerError | DiskError, ConnectionServices>

/** Paths are matched exactly, and `otherwise` answers for all the rest. */
const routerOf = (
  routes: ReadonlyArray<Route>,
  otherwise: HttpResponse,
): Effect.Effect<Handler<DiskError>, never, Scope.Scope> =>
  HttpRouter.toHttpEffect(HttpRouter.addAll(routes)).pipe(
    Effect.provide(Layer.succeed(HttpRouter.RouterConfig, FindMyWay.strictConfig)),
    Effect.map(Effect.catchReason("HttpServerError", "RouteNotFound", () => Effect.succeed(otherwise))),
  )

export const makeHandler = Effect.fnUntraced(function* (
  guard: Guard,
  pairing: Pairing,
): Effect.fn.Return<Handler, never, ConnectionServices | Disk | Scope.Scope> {
  const page = yield* loadPage
  const pair = pairRoute(guard, pairing, page)
  const alreadyPaired = HttpRouter.route("*", "/pair", toPage())
  const publicRouter = yield* routerOf([pair, ...page.publicRoutes], UNAUTHORISED)
  const pageRouter = yield* routerOf([pair, ...page.routes], UNAUTHORISED)
  const privateRouter = yield* routerOf([alreadyPaired, ...page.routes, webSocketRoute, yield* postRoute], NOT_FOUND)
  const upgradeRouter = yield* routerOf([webSocketRoute], closing(NOT_FOUND))

  /** The request is cut off if its device is signed out meanwhile. */
  const fromDevice = Effect.fnUntraced(function* (id: string, request: HttpServerRequest.HttpServerRequest) {
    const { headers } = request
    const { socket } = NodeHttpServerRequest.toIncomingMessage(request)
    const cutOff = Effect.sync(() => socket.destroy())
    yield* Effect.forkScoped(Effect.andThen(pairing.devices.untilSignedOut(id), cutOff))
    if (asksForWebSocket(headers)) {
      yield* pairing.devices.markSeen(id)
      return yield* Effect.provideService(upgradeRouter, CurrentDevice, id)
    }
    const own = headers.accept?.includes("text/html") ? yield* pairing.ownSecretFor(id, headers) : undefined
    const response = yield* privateRouter
    return own ? HttpServerResponse.setHeader(response, "set-cookie", guard.cookieOf(own, headers)) : response
  })

  const respond = Effect.fnUntraced(function* (request: HttpServerRequest.HttpServerRequest) {
    const { headers, method } = request
    if (!guard.isOurs(headers)) return closing(FOREIGN)
    const isUpgrade = asksForWebSocket(headers)
    if (guard.hasToken(headers)) return yield* isUpgrade ? upgradeRouter : privateRouter
    const secrets = guard.secretsIn(headers)
    // Only speaking to the agent takes up an offer. A preview follows the redirect and may load the page's files.
    const id = yield* isUpgrade || method === "POST" ? pairing.admit(secrets, headers) : pairing.identify(secrets)
    if (id !== undefined) return yield* fromDevice(id, request)
    if (isUpgrade) return closing(UNAUTHORISED)
    if (yield* pairing.mayLoadPage(secrets)) return closing(yield* pageRouter)
    const response = closing(yield* publicRouter)
    return secrets.length > 0 ? clearingStorage(response) : response
  })
  return HttpServerRequest.HttpServerRequest.use(respond).pipe(
    Effect.catchTag("DiskError", ({ message }) => Effect.as(Effect.logError(message), closing(NO_DEVICES))),
    Effect.provideService(Devices, pairing.devices),
    Effect.map(withDefaultHeaders),
    Effect.tapDefect(Effect.logError),
  )
})
