/** Offers each port that a sandboxed command listens on at the same port of the machine's loopback. */
import { createServer, type Server, type Socket } from "node:net"
import { pipeline } from "node:stream"
import { Effect, FiberMap, FiberSet, Queue, type Scope } from "effect"
import { MAX_FORWARDED_PORTS, MAX_SANDBOX_CONNECTIONS } from "../../domain/limits.ts"
import { onRealClock } from "../../services/real-clock.ts"
import type { SandboxNetwork } from "../../services/sandbox.ts"
import { listen } from "../system/listen.ts"
import { cookieFilter } from "./cookie-filter.ts"
import type { SupervisorLink } from "./supervisor-link.ts"

const FIRST_USER_PORT = 1024
/** A server on an ephemeral port is announced only after this. One that a test started is gone by then. */
const TELL_AFTER_MS = 1000
const FIRST_EPHEMERAL_PORT = 32_768
const IN_USE = "another program on this machine has that port"

const carry = (link: SupervisorLink, port: number, outside: Socket): Effect.Effect<void> =>
  Effect.flatMap(link.connect(port), (inside) =>
    Effect.callback<void>((resume) => {
      if (!inside) return resume(Effect.void)
      // Either side may finish sending long before it has finished reading.
      inside.allowHalfOpen = true
      pipeline(outside, cookieFilter(), inside, (error) => error && resume(Effect.void))
      pipeline(inside, outside, () => resume(Effect.void))
    }).pipe(Effect.ensuring(Effect.sync(() => inside?.destroy()))),
  ).pipe(Effect.ensuring(Effect.sync(() => outside.destroy())))

export const forwardPorts = Effect.fnUntraced(function* (link: SupervisorLink, network: SandboxNetwork) {
  const forwards = yield* FiberMap.make<number>()
  const run = yield* FiberSet.makeRuntime()
  /** A server that restarts on each change is announced once. */
  const told = new Set<string>()

  /** Gives the reason if it cannot. */
  const offer = Effect.fnUntraced(function* (port: number) {
    const reserved = port < FIRST_USER_PORT ? "ports below 1024 are the system's" : yield* network.whyReserved(port)
    if (reserved !== undefined) return reserved
    const accept = (socket: Socket): void => {
      socket.on("error", () => {})
      run(carry(link, port, socket))
    }
    const listenOn = (host: string): Effect.Effect<Server, NodeJS.ErrnoException, Scope.Scope> =>
      Effect.suspend(() => {
        const server = createServer({ pauseOnConnect: true, allowHalfOpen: true, noDelay: true }, accept)
        server.maxConnections = MAX_SANDBOX_CONNECTIONS
        return listen(server, port, host)
      })
    // `localhost` is both addresses, so taking one alone would get in front of a program that has the other.
    const both = Effect.andThen(
      listenOn("127.0.0.1"),
      Effect.catchIf(
        listenOn("::1"),
        ({ code }) => code !== "EADDRINUSE",
        () => Effect.void,
      ),
    )
    const isFree = yield* Effect.isSuccess(Effect.scoped(both))
    return isFree && (yield* Effect.isSuccess(both)) ? undefined : IN_USE
  })

  const forward = Effect.fnUntraced(function* (port: number) {
    const refusal = yield* offer(port)
    const text = refusal
      ? `A server in the sandbox listens on port ${port}. It is not forwarded, since ${refusal}.`
      : `A server in the sandbox is forwarded to http://127.0.0.1:${port}.`
    if (port >= FIRST_EPHEMERAL_PORT) yield* onRealClock(Effect.sleep(TELL_AFTER_MS))
    if (!told.has(text)) yield* network.tell(text)
    told.add(text)
    return yield* Effect.never
  }, Effect.scoped)

  while (true) {
    const ports = (yield* Queue.take(link.ports)).toSorted((a, b) => a - b).slice(0, MAX_FORWARDED_PORTS)
    for (const [port] of forwards) if (!ports.includes(port)) yield* FiberMap.remove(forwards, port)
    for (const port of ports) yield* FiberMap.run(forwards, port, forward(port), { onlyIfMissing: true })
  }
}, Effect.scoped)
