/**
 * Which routes a request can reach. The guard chooses the router before anything but the headers is read, so a
 * route needs the token unless it is listed as public here.
 */
import { Clock, Effect, Layer, type Scope } from "effect"
import { FindMyWay, HttpRouter, type HttpServerError, HttpServerRequest, HttpServerResponse } from "effect/http"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import type { Guard } from "./guard.ts"
import { loadPage } from "./page.ts"
import { postRoute } from "./post-route.ts"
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
const EXPIRED = plainText(401, "This pairing link has expired. Press Enter where `tandem serve` runs for a new one.\n")
const NOT_FOUND = plainText(404, "Not found.\n")

/** Nobody reads the body of a request that has no token, so its connection cannot be used again. */
const closing = HttpServerResponse.setHeader("connection", "close")

const pairRoute = (guard: Guard): HttpRouter.Route =>
  HttpRouter.route(
    "*",
    "/pair",
    Effect.fnUntraced(function* ({ headers }) {
      const params = yield* HttpServerRequest.ParsedSearchParams
      // The page's form takes a whole pasted link.
      const code = [params.code].flat()[0]?.trim().split("code=").at(-1)
      const cookie = guard.pair(code, headers, yield* Clock.currentTimeMillis)
      if (cookie) return plainText(303, "", { location: "/", "set-cookie": cookie })
      return guard.isAuthorised(headers) ? plainText(303, "", { location: "/" }) : EXPIRED
    }),
  )

type Handler = Effect.Effect<
  HttpResponse,
  HttpServerError.HttpServerError,
  ConnectionServices | HttpServerRequest.HttpServerRequest | Scope.Scope
>

type Route = HttpRouter.Route<HttpServerError.HttpServerError, ConnectionServices>

/** Paths are matched exactly, and `otherwise` answers for all the rest. */
const routerOf = (routes: ReadonlyArray<Route>, otherwise: HttpResponse): Effect.Effect<Handler, never, Scope.Scope> =>
  HttpRouter.toHttpEffect(HttpRouter.addAll(routes)).pipe(
    Effect.provide(Layer.succeed(HttpRouter.RouterConfig, FindMyWay.strictConfig)),
    Effect.map(Effect.catchReason("HttpServerError", "RouteNotFound", () => Effect.succeed(otherwise))),
  )

export const makeHandler = Effect.fnUntraced(function* (
  guard: Guard,
): Effect.fn.Return<Handler, never, ConnectionServices | Scope.Scope> {
  const page = yield* loadPage
  const pair = pairRoute(guard)
  const publicRouter = yield* routerOf([pair, ...page.publicRoutes], UNAUTHORISED)
  const privateRouter = yield* routerOf([pair, ...page.routes, webSocketRoute, yield* postRoute], NOT_FOUND)
  const upgradeRouter = yield* routerOf([webSocketRoute], closing(NOT_FOUND))

  const respond = ({ headers }: HttpServerRequest.HttpServerRequest): Handler => {
    if (!guard.isOurs(headers)) return Effect.succeed(closing(FOREIGN))
    if (guard.isAuthorised(headers)) return asksForWebSocket(headers) ? upgradeRouter : privateRouter
    return Effect.map(asksForWebSocket(headers) ? Effect.succeed(UNAUTHORISED) : publicRouter, closing)
  }
  return HttpServerRequest.HttpServerRequest.use(respond).pipe(
    Effect.map(withDefaultHeaders),
    Effect.tapDefect(Effect.logError),
  )
})
