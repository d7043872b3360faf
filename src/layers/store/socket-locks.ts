/**
 * Node has no `flock`, so the lock is a listening socket, which the kernel closes however its process dies.
 * A holder links its socket into the session's folder as `holder.N`. The highest N holds, and to take over is to
 * create N+1: only one process can. Links are never removed, so a stale reading can never win.
 */
import * as fs from "node:fs"
import { connect, createServer, type Socket } from "node:net"
import { Effect, Exit, Layer, Queue, Scope, Stream } from "effect"
import { basename, join } from "../../domain/path.ts"
import { randomHex } from "../../domain/random.ts"
import { Host } from "../../services/host.ts"
import { type Claim, HeldElsewhere, type Link, SessionLocks } from "../../services/session-locks.ts"
import { type SessionError, StoreError, unknownSession } from "../../services/session-store.ts"
import { MAX_SOCKET_PATH_BYTES } from "../system/platform.ts"
import { codeOf, makePrivateFolder, orUndefined } from "../system/syscalls.ts"
import { streamTransport } from "../transport/stream.ts"
import { storeError } from "./file-log.ts"
import { isSessionId, sessionsFolder } from "./file-store.ts"

const NAME_BYTES = 20

const linkOver = (open: () => Socket): Link =>
  Effect.acquireRelease(Effect.sync(open), (socket) => Effect.sync(() => socket.destroy())).pipe(
    Effect.map((socket) => streamTransport(socket, socket)),
  )

/** Any other failure, such as a full backlog, comes from a holder that is alive. */
const isDead = (path: string): Effect.Effect<boolean> =>
  Effect.callback((resume) => {
    const probe = connect(path, () => {
      probe.destroy()
      resume(Effect.succeed(false))
    })
    probe.on("error", (error) => resume(Effect.succeed(codeOf(error) === "ECONNREFUSED" || codeOf(error) === "ENOENT")))
  })

/** Beside the data where the path is short enough, since nothing sweeps old files from there. */
const socketFolder = (dataDir: string): Effect.Effect<string, StoreError> => {
  const [preferred, uid] = [join(dataDir, "run"), process.getuid?.()]
  const folder = Buffer.byteLength(preferred) + NAME_BYTES <= MAX_SOCKET_PATH_BYTES ? preferred : `/tmp/tandem-${uid}`
  return Effect.try({
    try: () => {
      makePrivateFolder(folder)
      const stats = fs.lstatSync(folder)
      if (!stats.isDirectory() || stats.uid !== uid) throw new Error("it belongs to someone else")
      if (stats.mode & 0o077) fs.chmodSync(folder, 0o700)
      return folder
    },
    catch: storeError("use the folder", folder),
  })
}

const listen = Effect.fnUntraced(function* (path: string) {
  const visitors = yield* Queue.make<Link>()
  const sockets = new Set<Socket>()
  const server = createServer((socket) => {
    sockets.add(socket)
    socket.on("error", () => {}).on("close", () => sockets.delete(socket))
    Queue.offerUnsafe(
      visitors,
      linkOver(() => socket),
    )
  })
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      server.close()
      for (const socket of sockets) socket.destroy()
    }),
  )
  yield* Effect.callback<void, StoreError>((resume) => {
    server.on("error", (error) => resume(Effect.fail(storeError("listen on", path)(error))))
    server.listen(path, () => resume(Effect.sync(() => fs.chmodSync(path, 0o600))))
  })
  return Stream.fromQueue(visitors)
})

const make = Effect.gen(function* () {
  const host = yield* Host

  const claim = Effect.fnUntraced(function* (
    id: string,
  ): Effect.fn.Return<Claim, HeldElsewhere | SessionError | StoreError, Scope.Scope> {
    const folder = join(sessionsFolder(host), id)
    const link = (n: number): string => join(folder, `holder.${n}`)
    while (true) {
      const names = isSessionId(id) ? orUndefined(() => fs.readdirSync(folder)) : undefined
      if (names === undefined) return yield* unknownSession(id)
      const highest = names.reduce((max, name) => Math.max(max, Number(/^holder\.(\d+)$/.exec(name)?.[1] ?? 0)), 0)
      const held = highest > 0 ? orUndefined(() => fs.readlinkSync(link(highest))) : undefined
      if (held !== undefined) {
        if (!(yield* isDead(held))) {
          return yield* new HeldElsewhere({
            holder: `pid ${Number.parseInt(basename(held))}`,
            dial: linkOver(() => connect(held)),
          })
        }
        // A socket's name is never used again, so the dead one's file can go.
        orUndefined(() => fs.lstatSync(held).isSocket() && fs.unlinkSync(held))
      }

      const path = join(yield* socketFolder(host.dataDir), `${process.pid}-${yield* randomHex(10)}`)
      const attempt = yield* Scope.fork(yield* Effect.scope)
      const visitors = yield* Scope.provide(listen(path), attempt)
      const won = yield* Effect.try({
        try: () => fs.symlinkSync(path, link(highest + 1)),
        catch: (error) => ({ error }),
      }).pipe(
        Effect.as(true),
        Effect.catch(({ error }) =>
          codeOf(error) === "EEXIST" || codeOf(error) === "ENOENT"
            ? Effect.succeed(false)
            : Effect.fail(storeError("lock", folder)(error)),
        ),
      )
      if (won) return { visitors }
      yield* Scope.close(attempt, Exit.void)
    }
  })
  return SessionLocks.of({ claim })
})

export const socketLocks: Layer.Layer<SessionLocks, never, Host> = Layer.effect(SessionLocks, make)
