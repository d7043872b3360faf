/**
 * Node has no `flock`, so the lock is a listening socket, which the kernel closes however its process dies.
 * A holder links its socket into the session's folder as `holder.N`. The highest N holds, and to take over is to
 * create N+1: only one process can. Links are never removed, so a stale reading can never win.
 * A holder on another machine cannot be told from a dead one, so each holder also checks its link before every write.
 */
import * as fs from "node:fs"
import { connect, createServer, type Socket } from "node:net"
import { Effect, Exit, Queue, Schedule, Scope, Stream } from "effect"
import { basename, join } from "../../domain/path.ts"
import { uniqueHex } from "../../domain/random.ts"
import { Host } from "../../services/host.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { type Claim, HeldElsewhere, type Link, type SessionLocks } from "../../services/session-locks.ts"
import { type SessionError, StoreError, unknownSession } from "../../services/session-store.ts"
import { MAX_SOCKET_PATH_BYTES } from "../system/platform.ts"
import { codeOf, linkStats, makePrivateFolder, orUndefined } from "../system/syscalls.ts"
import { streamTransport } from "../transport/stream.ts"
import { storeError } from "./file-log.ts"
import { isSessionId, sessionsFolder } from "./folders.ts"
import { findHolder } from "./holder-socket.ts"

const NAME_BYTES = 20
const CHECK_EVERY_MS = 1000

export interface SocketLocks extends Pick<SessionLocks["Service"], "claim"> {
  /** Whether this process has claimed the session, and its link is no longer the highest. */
  readonly hasLost: (id: string) => boolean
  readonly wasHeld: (id: string) => boolean
}

const linkOver = (open: () => Socket): Link =>
  Effect.acquireRelease(Effect.sync(open), (socket) => Effect.sync(() => socket.destroy())).pipe(
    Effect.map((socket) => streamTransport(socket, socket)),
  )

/** Beside the data where the path is short enough, since nothing sweeps old files from there. */
const socketFolder = (dataDir: string): string => {
  const preferred = join(dataDir, "run")
  const fits = Buffer.byteLength(preferred) + NAME_BYTES <= MAX_SOCKET_PATH_BYTES
  return fits ? preferred : `/tmp/tandem-${process.getuid?.()}`
}

const makeSocketFolder = (folder: string): Effect.Effect<string, StoreError> =>
  Effect.try({
    try: () => {
      makePrivateFolder(folder)
      const stats = fs.lstatSync(folder)
      if (!stats.isDirectory() || stats.uid !== process.getuid?.()) throw new Error("it belongs to someone else")
      if (stats.mode & 0o077) fs.chmodSync(folder, 0o700)
      return folder
    },
    catch: storeError("use the folder", folder),
  })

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

export const makeSocketLocks: Effect.Effect<SocketLocks, never, Host> = Effect.gen(function* () {
  const host = yield* Host
  const sockets = socketFolder(host.dataDir)
  const folderOf = (id: string): string => join(sessionsFolder(host), id)
  const linkOf = (id: string, n: number): string => join(folderOf(id), `holder.${n}`)
  /** For each session that this process has claimed, whether it still holds it. */
  const claims = new Map<string, () => boolean>()

  /** Gives an effect that completes once the claim is lost. */
  const watch = Effect.fnUntraced(function* (id: string, n: number, socket: string) {
    const [own, next] = [linkOf(id, n), linkOf(id, n + 1)]
    let isHeld = true
    const check = (): boolean => (isHeld &&= orUndefined(() => fs.readlinkSync(own)) === socket && !linkStats(next))
    claims.set(id, check)
    yield* Effect.addFinalizer(() => Effect.sync(() => claims.get(id) === check && claims.delete(id)))
    // A session that is being deleted has no next holder, and closes in its own time.
    const isTaken = Effect.sync(() => !check() && fs.existsSync(folderOf(id)))
    return onRealClock(
      Effect.asVoid(Effect.repeat(isTaken, { until: Boolean, schedule: Schedule.spaced(CHECK_EVERY_MS) })),
    )
  })

  const claim = Effect.fnUntraced(function* (
    id: string,
  ): Effect.fn.Return<Claim, HeldElsewhere | SessionError | StoreError, Scope.Scope> {
    const folder = folderOf(id)
    while (true) {
      const names = isSessionId(id) ? orUndefined(() => fs.readdirSync(folder)) : undefined
      if (names === undefined) return yield* unknownSession(id)
      const highest = names.reduce((max, name) => Math.max(max, Number(/^holder\.(\d+)$/.exec(name)?.[1] ?? 0)), 0)
      const held = highest > 0 ? orUndefined(() => fs.readlinkSync(linkOf(id, highest))) : undefined
      if (held !== undefined) {
        const holder = yield* findHolder(held, sockets)
        if (holder) {
          const { pid, address } = holder
          const dial = address === undefined ? undefined : linkOver(() => connect(address))
          return yield* new HeldElsewhere({ holder: `pid ${pid}`, dial })
        }
        // A socket's name is never used again, so the dead one's file can go.
        for (const file of [held, join(sockets, basename(held))])
          if (linkStats(file)?.isSocket()) orUndefined(() => fs.unlinkSync(file))
      }

      const path = join(yield* makeSocketFolder(sockets), `${process.pid}-${yield* uniqueHex(10)}`)
      const attempt = yield* Scope.fork(yield* Effect.scope)
      const visitors = yield* Scope.provide(listen(path), attempt)
      const won = yield* Effect.try({
        try: () => fs.symlinkSync(path, linkOf(id, highest + 1)),
        catch: (error) => ({ error }),
      }).pipe(
        Effect.as(true),
        Effect.catch(({ error }) =>
          codeOf(error) === "EEXIST" || codeOf(error) === "ENOENT"
            ? Effect.succeed(false)
            : Effect.fail(storeError("lock", folder)(error)),
        ),
      )
      if (won) return { visitors, lost: yield* watch(id, highest + 1, path) }
      yield* Scope.close(attempt, Exit.void)
    }
  })
  return {
    claim,
    hasLost: (id) => claims.get(id)?.() === false,
    wasHeld: (id) => linkStats(linkOf(id, 1)) !== undefined,
  }
})
