/** `POST /v1/acp` as HTTP: the body and its limit, the connection's header, and the statuses. */
import * as NodeHttpServerRequest from "@effect/platform-node/NodeHttpServerRequest"
import { Effect, Fiber, FiberSet, type Scope, Stream } from "effect"
import { HttpRouter, type HttpServerError, HttpServerRequest, HttpServerResponse } from "effect/http"
import type { ConnectionServices } from "../../../acp/v1/connection.ts"
import { TOO_LONG } from "../../../domain/lines.ts"
import { anyOf } from "../../../layers/system/emitter.ts"
import { type HttpResponse, plainText } from "../responses.ts"
import { makePostAcp } from "./post-acp.ts"
import { makeBodyReader } from "./request-body.ts"

type HttpRequest = HttpServerRequest.HttpServerRequest

const CONNECTION_ID = "acp-connection-id"
const JSON_TYPE = "application/json"

const POST_ONLY = plainText(405, "Use POST.\n", { allow: "POST" })
const NO_CONNECTION = plainText(
  404,
  "There is no connection with that Acp-Connection-Id. Call initialize again, without it.\n",
)

const REFUSALS = {
  too_slow: plainText(408, "The body came too slowly.\n", { connection: "close" }),
  no_room: plainText(503, "Too many large bodies are arriving at once. Try again.\n", { connection: "close" }),
}

/** It is sent at once but ends with the request: closing on a caller that still sends would lose it in a reset. */
const tooLarge = (request: HttpRequest, json: string): HttpResponse => {
  const incoming = NodeHttpServerRequest.toIncomingMessage(request)
  const discardRest = Effect.suspend(() => (incoming.complete ? Effect.void : anyOf(incoming.resume(), ["end"])))
  const bytes = Buffer.from(json)
  return HttpServerResponse.stream(Stream.onEnd(Stream.succeed(bytes), discardRest), {
    status: 413,
    contentType: JSON_TYPE,
    contentLength: bytes.length,
  })
}

export const postRoute: Effect.Effect<
  HttpRouter.Route<HttpServerError.HttpServerError>,
  never,
  ConnectionServices | Scope.Scope
> = Effect.gen(function* () {
  const postAcp = yield* makePostAcp
  const readBody = makeBodyReader()
  // The server interrupts a request whose caller has gone, but what the message started must go on.
  const detach = yield* FiberSet.makeRuntime()

  const respond = Effect.fnUntraced(function* (request: HttpRequest) {
    if (request.method !== "POST") return POST_ONLY
    const read = yield* Effect.catchTag(readBody(request), "BodyError", Effect.succeed)
    if (typeof read !== "string" && read.reason !== "too_large") return REFUSALS[read.reason]
    const body = typeof read === "string" ? read : TOO_LONG
    const posted = yield* Fiber.join(detach(postAcp(body, request.headers[CONNECTION_ID])))
    if (!posted) return NO_CONNECTION
    if (body === TOO_LONG) return tooLarge(request, posted.body)
    const headers = { [CONNECTION_ID]: posted.connectionId }
    return HttpServerResponse.text(posted.body, { contentType: JSON_TYPE, headers })
  })
  return HttpRouter.route("*", "/v1/acp", respond)
})
