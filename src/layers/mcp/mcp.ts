/** `Mcp` over the official SDK, which is loaded only when a session has a server. */
import { Effect, Layer, Scope } from "effect"
import type { Host } from "../../services/host.ts"
import { Mcp } from "../../services/mcp.ts"
import type { Processes } from "../../services/processes.ts"

export const sdkMcp: Layer.Layer<Mcp, never, Host | Processes> = Layer.effect(
  Mcp,
  Effect.map(Effect.context<Host | Processes>(), (services) => ({
    connect: (server, cwd) =>
      Effect.promise(() => import("./client.ts")).pipe(
        Effect.flatMap(({ connect }) =>
          Effect.flatMap(Effect.scope, (scope) =>
            Effect.provideContext(Scope.provide(connect(server, cwd), scope), services),
          ),
        ),
      ),
  })),
)
