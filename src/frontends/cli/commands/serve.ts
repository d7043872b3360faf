/** `tandem serve`: starts the gateway, says how to reach it, and waits for a signal. */
import { hostname, networkInterfaces } from "node:os"
import { Effect, Fiber, Redacted } from "effect"
import type { ConnectionServices } from "../../../acp/v1/connection.ts"
import { MIN_EXPOSED_TOKEN_CHARS } from "../../../domain/limits.ts"
import { gatewayPortPath } from "../../../layers/sandbox/reserved-ports.ts"
import { anyOf } from "../../../layers/system/emitter.ts"
import { isLoopback } from "../../../layers/system/loopback.ts"
import { Disk } from "../../../services/disk.ts"
import { Host } from "../../../services/host.ts"
import { Push } from "../../../services/push.ts"
import type { Redactor } from "../../../services/redactor.ts"
import { makeGuard } from "../../gateway/guard.ts"
import { makePairing } from "../../gateway/pairing/pairing.ts"
import { makePush } from "../../gateway/push/push.ts"
import { recordGateway } from "../../gateway/records.ts"
import { listen } from "../../gateway/server.ts"
import { gatewayToken } from "../../gateway/token.ts"
import type { Invocation } from "../arguments.ts"
import { type CliProgram, err, EXIT, exitWithin, out, SHUTDOWN_MS, UsageError } from "../process.ts"
import { printLink } from "./pair.ts"
import { bindingOf, publicUrlOf } from "./serve-flags.ts"

/** An address that another device could use, where the gateway listens on all of them. */
const reachable = (host: string): string => {
  if (host !== "0.0.0.0" && host !== "::") return host
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? [])
  return addresses.find(({ family, internal }) => family === "IPv4" && !internal)?.address ?? "127.0.0.1"
}

export const serve = ({ flags }: Invocation): CliProgram<ConnectionServices | Redactor> =>
  Effect.gen(function* () {
    const binding = yield* bindingOf(flags)
    const publicUrl = yield* publicUrlOf(flags["public-url"])
    const { token, source, isNew } = yield* gatewayToken
    const exposed = !isLoopback(binding.host)
    const tls = binding.tls !== undefined
    if ((exposed || publicUrl) && Redacted.value(token).length < MIN_EXPOSED_TOKEN_CHARS) {
      return yield* new UsageError({
        message: `Beyond loopback, TANDEM_TOKEN needs at least ${MIN_EXPOSED_TOKEN_CHARS} characters.`,
      })
    }
    const names = exposed ? [binding.host, hostname(), `${hostname()}.local`].map((name) => name.toLowerCase()) : []
    const guard = makeGuard({ token, tls, exposed, names, publicUrl })
    const pairing = yield* makePairing({ token, isNew }, (name) => err(`Paired ${name}. tandem devices lists it.\n`))
    const stopped = yield* Effect.forkChild(anyOf(process, ["SIGINT", "SIGTERM", "SIGHUP"]), { startImmediately: true })
    const port = yield* Effect.provideServiceEffect(listen(binding, guard, pairing), Push, makePush(pairing, publicUrl))
    // Paired browsers come back to this port, so no sandbox may forward it while the gateway is down.
    yield* Effect.ignore((yield* Disk).writePrivate(gatewayPortPath((yield* Host).dataDir), String(port)))
    const originAt = (name: string): string =>
      `${tls ? "https" : "http"}://${name.includes(":") ? `[${name}]` : name}:${port}`

    if (exposed && !tls) {
      yield* err(
        `Warning: the gateway is exposed on ${binding.host} without TLS. Whoever can watch the network can take the token and run commands as you. Use --cert and --key, or a tunnel.\n`,
      )
    }
    yield* out(`${originAt(binding.host)}\n`)
    yield* err(`Programs send the token from ${source}.\n`)

    const origin = publicUrl?.origin ?? originAt(reachable(binding.host))
    const offerPairing = Effect.gen(function* () {
      yield* printLink(origin, yield* pairing.newCode)
      if (process.stdout.isTTY) yield* out("\nPress Enter for a new link, Ctrl-C to stop.\n")
    }).pipe(Effect.catch(({ message }) => err(`Browsers cannot be paired: ${message}\n`)))
    yield* recordGateway({ port, origin, tag: pairing.tag })
    yield* offerPairing
    if (process.stdout.isTTY && process.stdin.isTTY)
      yield* Effect.forkChild(Effect.forever(Effect.andThen(anyOf(process.stdin, ["data"]), offerPairing)))

    yield* Fiber.join(stopped)
    return yield* Effect.as(exitWithin(SHUTDOWN_MS, EXIT.ok), EXIT.ok)
  }).pipe(Effect.scoped)
