/** `GET /acp`: one ACP connection for as long as its WebSocket is open. */
import * as NodeHttpServerRequest from "@effect/platform-node/NodeHttpServerRequest"
import { Effect } from "effect"
import { type Headers, HttpRouter, HttpServerResponse } from "effect/http"
import { type ConnectionServices, serveConnection } from "../../acp/v1/connection.ts"
import { acceptedTransport } from "../../layers/transport/websocket.ts"
import { Transport } from "../../services/transport.ts"
import { plainText } from "./responses.ts"

const UPGRADE_REQUIRED = plainText(426, "This is a WebSocket.\n", { upgrade: "websocket" })

export const asksForWebSocket = ({ connection = "", upgrade = "" }: Headers.Headers): boolean =>
  /\bupgrade\b/i.test(connection) && /^websocket$/i.test(upgrade)

export const webSocketRoute: HttpRouter.Route<never, ConnectionServices> = HttpRouter.route(
  "*",
  "/acp",
  Effect.fnUntraced(
    function* (request) {
      if (!asksForWebSocket(request.headers)) return UPGRADE_REQUIRED
      const wire = NodeHttpServerRequest.toIncomingMessage(request).socket
      const transport = yield* acceptedTransport(yield* request.upgrade, wire)
      yield* Effect.provideService(serveConnection("guest"), Transport, transport)
      return HttpServerResponse.empty()
    },
    // A handshake that fails has been answered already, and this is then not sent.
    Effect.orElseSucceed(() => UPGRADE_REQUIRED),
  ),
)
