/** Starts a session's supervisor, and carries orders and reports over Node's IPC, which can pass sockets too. */
import type { SendHandle } from "node:child_process"
import { Server, Socket } from "node:net"
import { Deferred, Effect, Queue, type Scope } from "effect"
import type { ExitStatus } from "../../domain/session/events.ts"
import { oneLine } from "../../domain/text.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { SandboxError } from "../../services/sandbox.ts"
import { childProcess } from "../system/syscalls.ts"
import { type Order, type Report, supervise } from "./supervisor.ts"

const START_MS = 10_000
/** A supervisor that takes longer over a kill has been stopped by a command, and is ended with all that it holds. */
const KILL_MS = 900

export interface SupervisedCommand {
  /** False if it ended before any of its line was run. */
  readonly began: Effect.Effect<boolean>
  readonly exit: Effect.Effect<ExitStatus>
  readonly gone: Effect.Effect<void>
}

/** A `SupervisedCommand` as the supervisor's reports complete it. */
interface Milestones {
  readonly began: Deferred.Deferred<boolean>
  readonly exit: Deferred.Deferred<ExitStatus>
  readonly gone: Deferred.Deferred<void>
}

export interface SupervisorLink {
  /** Listens on the sandbox's loopback. */
  readonly proxyListener: Server
  /** The ports that commands listen on, as of the latest look. */
  readonly ports: Queue.Dequeue<ReadonlyArray<number>>
  readonly isOpen: () => boolean
  /** The command is killed when the scope closes. */
  readonly start: (
    order: Omit<Extract<Order, { _tag: "Start" }>, "_tag" | "id">,
  ) => Effect.Effect<SupervisedCommand, never, Scope.Scope>
  readonly connect: (port: number) => Effect.Effect<Socket | undefined>
}

export const startSupervisor = Effect.fnUntraced(function* (
  bwrap: string,
  args: ReadonlyArray<string>,
): Effect.fn.Return<SupervisorLink, SandboxError, Scope.Scope> {
  const ready = yield* Deferred.make<Server, SandboxError>()
  const ports = yield* Queue.sliding<ReadonlyArray<number>>(1)
  const commands = new Map<number, Milestones>()
  const connections = new Map<number, (socket: Socket | undefined) => void>()
  let lastId = 0
  let isOpen = true
  let complaint = ""

  const finish = (id: number): void => {
    const command = commands.get(id)
    if (command) Deferred.doneUnsafe(command.gone, Effect.void)
  }
  const receive = (report: Report, handle: SendHandle): void => {
    if (report._tag === "Ready") {
      if (handle instanceof Server) Deferred.doneUnsafe(ready, Effect.succeed(handle))
    } else if (report._tag === "Listening") Queue.offerUnsafe(ports, report.ports)
    else if (report._tag === "Gone") finish(report.id)
    else if (report._tag === "Connected") connections.get(report.id)?.(handle instanceof Socket ? handle : undefined)
    else {
      const command = commands.get(report.id)
      if (command) Deferred.doneUnsafe(command.began, Effect.succeed(report._tag === "Began"))
      if (command && report._tag === "Exited") Deferred.doneUnsafe(command.exit, Effect.succeed(report.status))
    }
  }
  const close = (why: string): void => {
    isOpen = false
    Deferred.doneUnsafe(ready, Effect.fail(new SandboxError({ message: oneLine(complaint || why, 300) })))
    Queue.offerUnsafe(ports, [])
    for (const id of commands.keys()) {
      receive({ _tag: "Exited", id, status: { signal: "SIGKILL" } }, undefined)
      finish(id)
    }
    for (const answer of connections.values()) answer(undefined)
  }

  const child = yield* Effect.acquireRelease(
    Effect.sync(() => {
      const program = [process.execPath, "--max-semi-space-size=1", "--eval", `(${supervise.toString()})()`]
      const started = childProcess().spawn(bwrap, [...args, "--", ...program], {
        cwd: "/",
        env: {},
        detached: true,
        stdio: ["ignore", "ignore", "pipe", "ipc"],
      })
      started.stderr?.on("data", (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(0, 1000)))
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- only `supervise` writes to this channel
      started.on("message", (report, handle) => receive(report as Report, handle))
      return started.on("error", ({ message }) => close(message)).on("close", () => close("bwrap ended at once"))
    }),
    (started) => Effect.sync(() => started.kill("SIGKILL")),
  )
  const send = (order: Order): void => (isOpen ? void child.send(order, () => {}) : close(""))

  const proxyListener = yield* Deferred.await(ready).pipe(
    Effect.timeoutOrElse({
      duration: START_MS,
      orElse: () => new SandboxError({ message: "bwrap did not start in time" }),
    }),
    onRealClock,
  )
  yield* Effect.addFinalizer(() => Effect.sync(() => proxyListener.close()))

  const kill = Effect.fnUntraced(function* (id: number, gone: Deferred.Deferred<void>) {
    if (!Deferred.isDoneUnsafe(gone)) {
      send({ _tag: "Kill", id })
      yield* onRealClock(Effect.timeoutOption(Deferred.await(gone), KILL_MS))
    }
    if (!Deferred.isDoneUnsafe(gone)) {
      child.kill("SIGKILL")
      close("")
    }
    receive({ _tag: "Exited", id, status: { signal: "SIGTERM" } }, undefined)
    commands.delete(id)
  })

  return {
    proxyListener,
    ports,
    isOpen: () => isOpen,
    start: (order) =>
      Effect.acquireRelease(
        Effect.sync(() => {
          const id = ++lastId
          const command = {
            began: Deferred.makeUnsafe<boolean>(),
            exit: Deferred.makeUnsafe<ExitStatus>(),
            gone: Deferred.makeUnsafe<void>(),
          }
          commands.set(id, command)
          send({ _tag: "Start", id, ...order })
          return { id, ...command }
        }),
        ({ id, gone }) => kill(id, gone),
      ).pipe(
        Effect.map(({ began, exit, gone }) => ({
          began: Deferred.await(began),
          exit: Deferred.await(exit),
          gone: Effect.andThen(Deferred.await(exit), Deferred.await(gone)),
        })),
      ),
    connect: (port) =>
      Effect.callback((resume, signal) => {
        const id = ++lastId
        connections.set(id, (socket) => {
          connections.delete(id)
          if (signal.aborted) socket?.destroy()
          resume(Effect.succeed(socket))
        })
        send({ _tag: "Connect", id, port })
      }),
  }
})
