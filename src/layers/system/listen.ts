/** A TCP server that listens until the scope closes. */
import type { Server } from "node:net"
import { Effect, type Scope } from "effect"

export const listen = <S extends Server>(
  server: S,
  port: number,
  host: string = "127.0.0.1",
): Effect.Effect<S, NodeJS.ErrnoException, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.callback<S, NodeJS.ErrnoException>((resume) => {
      server.on("error", (error) => resume(Effect.fail(error)))
      server.listen(port, host, () => resume(Effect.succeed(server)))
    }),
    () => Effect.sync(() => server.close()),
  )

export const portOf = (server: Server): number => {
  const address = server.address()
  return typeof address === "object" && address ? address.port : 0
}
