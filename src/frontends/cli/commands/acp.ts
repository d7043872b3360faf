/** `tandem --acp`: an agent on stdio, until its input ends or a signal comes. */
import { Effect, Stream } from "effect"
import { type ConnectionServices, serveConnection } from "../../../acp/v1/connection.ts"
import { stdioTransport } from "../../../layers/transport/stdio.ts"
import { DefaultWorktree, LoginCommand } from "../../../services/flags.ts"
import { Transport } from "../../../services/transport.ts"
import type { Invocation } from "../arguments.ts"
import { type CliProgram, EXIT, exitWithin, SHUTDOWN_MS } from "../process.ts"

/** Runs `serve` over stdio. */
export const overStdio = <R>(
  serve: Effect.Effect<void, { readonly message: string }, R>,
): CliProgram<Exclude<R, Transport>> =>
  Effect.gen(function* () {
    const stdio = yield* Transport
    const lines = Stream.onEnd(stdio.lines, exitWithin(SHUTDOWN_MS, EXIT.ok))
    yield* Effect.provideService(serve, Transport, { ...stdio, lines })
    return EXIT.ok
  }).pipe(Effect.provide(stdioTransport))

export const acp = ({ flags }: Invocation): CliProgram<ConnectionServices> =>
  serveConnection("owner").pipe(
    Effect.provideService(LoginCommand, [process.execPath, ...process.argv.slice(1, 2), "login"]),
    Effect.provideService(DefaultWorktree, flags.worktree),
    overStdio,
  )
