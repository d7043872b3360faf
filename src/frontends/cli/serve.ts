/** `tandem serve`. */
import { hostname, networkInterfaces } from "node:os"
import { Clock, Effect, Fiber, Redacted } from "effect"
import { renderUnicodeCompact } from "uqr"
import type { ConnectionServices } from "../../acp/v1/connection.ts"
import { MAX_CONFIG_BYTES, MIN_EXPOSED_TOKEN_CHARS, PAIRING_MS } from "../../domain/limits.ts"
import { anyOf } from "../../layers/system/emitter.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { Redactor } from "../../services/redactor.ts"
import { isLoopback, makeGuard } from "../gateway/guard.ts"
import { type Binding, listen } from "../gateway/server.ts"
import { gatewayToken, tokenPath } from "../gateway/token.ts"
import type { Flags, Invocation } from "./arguments.ts"
import { err, EXIT, exitWithin, out, type Program, SHUTDOWN_MS, UsageError } from "./process.ts"

const DEFAULT_PORT = "7437"

const readPem = Effect.fnUntraced(function* (path: string) {
  const bytes = yield* (yield* Disk).read(path, MAX_CONFIG_BYTES)
  return bytes ? Buffer.from(bytes) : yield* new UsageError({ message: `${path} does not exist.` })
})

const bindingOf = Effect.fnUntraced(function* ({ host, port = DEFAULT_PORT, cert, key }: Flags) {
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    return yield* new UsageError({ message: `--port must be from 0 to 65535, not ${JSON.stringify(port)}.` })
  if (!cert !== !key) return yield* new UsageError({ message: "--cert and --key go together." })
  const tls = cert && key ? { cert: yield* readPem(cert), key: yield* readPem(key) } : undefined
  return { host: host?.replace(/^\[|\]$/g, "") || "127.0.0.1", port: Number(port), tls } satisfies Binding
})

const publicUrlOf = (given: string | undefined): Effect.Effect<URL | undefined, UsageError> => {
  if (given === undefined) return Effect.undefined
  if (/^https?:\/\//.test(given) && URL.canParse(given)) return Effect.succeed(new URL(given))
  return Effect.fail(new UsageError({ message: "--public-url must start with http:// or https://." }))
}

/** An address that another device could use, where the gateway listens on all of them. */
const reachable = (host: string): string => {
  if (host !== "0.0.0.0" && host !== "::") return host
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? [])
  return addresses.find(({ family, internal }) => family === "IPv4" && !internal)?.address ?? "127.0.0.1"
}

export const serve = ({ flags }: Invocation): Program<ConnectionServices | Redactor> =>
  Effect.gen(function* () {
    const [binding, publicUrl, host] = [yield* bindingOf(flags), yield* publicUrlOf(flags["public-url"]), yield* Host]
    const token = yield* gatewayToken
    const exposed = !isLoopback(binding.host)
    const tls = binding.tls !== undefined
    if ((exposed || publicUrl) && Redacted.value(token).length < MIN_EXPOSED_TOKEN_CHARS) {
      return yield* new UsageError({
        message: `Beyond loopback, TANDEM_TOKEN needs at least ${MIN_EXPOSED_TOKEN_CHARS} characters.`,
      })
    }
    const names = exposed ? [binding.host, hostname(), `${hostname()}.local`].map((name) => name.toLowerCase()) : []
    const guard = makeGuard({ token, tls, exposed, names, publicUrl })
    const stopped = yield* Effect.forkChild(anyOf(process, ["SIGINT", "SIGTERM", "SIGHUP"]), { startImmediately: true })
    const port = yield* listen(binding, guard)
    const originAt = (name: string): string =>
      `${tls ? "https" : "http"}://${name.includes(":") ? `[${name}]` : name}:${port}`

    if (exposed && !tls) {
      yield* err(
        `Warning: the gateway is exposed on ${binding.host} without TLS. Whoever can watch the network can take the token and run commands as you. Use --cert and --key, or a tunnel.\n`,
      )
    }
    yield* out(`${originAt(binding.host)}\n`)
    yield* err(`Programs send the token from ${host.env.TANDEM_TOKEN ? "TANDEM_TOKEN" : tokenPath(host)}.\n`)

    const offerPairing = Effect.gen(function* () {
      const link = `${publicUrl?.origin ?? originAt(reachable(binding.host))}/pair?code=${guard.newCode(yield* Clock.currentTimeMillis)}`
      yield* out(`Pair a browser within ${PAIRING_MS / 60_000} minutes: ${link}\n`)
      if (process.stdout.isTTY)
        yield* out(`\n${renderUnicodeCompact(link, { border: 2 })}\n\nPress Enter for a new link, Ctrl-C to stop.\n`)
    })
    yield* offerPairing
    if (process.stdout.isTTY && process.stdin.isTTY)
      yield* Effect.forkChild(Effect.forever(Effect.andThen(anyOf(process.stdin, ["data"]), offerPairing)))

    yield* Fiber.join(stopped)
    return yield* Effect.as(exitWithin(SHUTDOWN_MS, EXIT.ok), EXIT.ok)
  }).pipe(Effect.scoped)
