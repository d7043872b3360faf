/** `Mcp` over the official SDK, which is loaded only when there is a server. */
import { Effect, Layer, Scope } from "effect"
import { Mcp } from "../../services/mcp.ts"
import type { LoginServices } from "./logins.ts"

export const sdkMcp: Layer.Layer<Mcp, never, LoginServices> = Layer.effect(
  Mcp,
  Effect.map(Effect.context<LoginServices>(), (services) => {
    const lazy = <A, E>(
      load: () => Promise<Effect.Effect<A, E, LoginServices | Scope.Scope>>,
    ): Effect.Effect<A, E, Scope.Scope> =>
      Effect.flatMap(Effect.scope, (scope) =>
        Effect.provideContext(Scope.provide(Effect.flatten(Effect.promise(load)), scope), services),
      )
    return {
      connect: (server, host) => lazy(async () => (await import("./client.ts")).connect(server, host)),
      signIn: (server) => lazy(async () => (await import("./sign-in.ts")).signIn(server)),
      signOut: (server) => Effect.scoped(lazy(async () => (await import("./sign-in.ts")).signOut(server))),
    }
  }),
)
