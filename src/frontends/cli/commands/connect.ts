/** `tandem --acp --connect URL`: an editor on stdio, served by a gateway. */
import { Effect, Result } from "effect"
import { isLoopback } from "../../../layers/system/loopback.ts"
import type { TandemServices } from "../../../layers/tandem.ts"
import { connectEditor } from "../../connect/connect.ts"
import { socketUrl } from "../../connect/dial.ts"
import { type CliProgram, err, UsageError } from "../process.ts"
import { overStdio } from "./acp.ts"

export const connect = (address: string): CliProgram<TandemServices> =>
  Effect.gen(function* () {
    const url = yield* Effect.fromResult(Result.mapError(socketUrl(address), (message) => new UsageError({ message })))
    if (url.protocol === "ws:" && !isLoopback(url.hostname)) {
      yield* err(
        `Warning: the connection to ${url.host} has no TLS, so the token and your code cross the network in the clear.\n`,
      )
    }
    return yield* overStdio(connectEditor(url))
  })
