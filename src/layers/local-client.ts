/** An ACP client of the agent in this very process. Closing its scope is what closing stdin is to an editor. */
import { Effect, Fiber, type Scope } from "effect"
import { type AgentClient, type ClientError, type ClientHandlers, connectClient } from "../acp/client.ts"
import { type ConnectionServices, serveConnection } from "../acp/v1/connection.ts"
import { Transport } from "../services/transport.ts"
import { memoryTransports } from "./transport/memory.ts"

export const localClient = Effect.fnUntraced(function* (
  capabilities: object,
  handlers: ClientHandlers,
  halfDuplex: boolean = false,
): Effect.fn.Return<AgentClient, ClientError, ConnectionServices | Scope.Scope> {
  const { agent, client, hangUp } = yield* memoryTransports(halfDuplex)
  const serving = yield* Effect.forkScoped(Effect.provideService(serveConnection("owner"), Transport, agent))
  const connected = yield* Effect.provideService(connectClient(capabilities, handlers), Transport, client)
  yield* Effect.addFinalizer(() => Effect.andThen(hangUp, Fiber.await(serving)))
  return connected
})
