/** A session's sandbox on Linux. */
import * as fs from "node:fs"
import * as NodeStream from "@effect/platform-node/NodeStream"
import { Effect, Exit, Scope, Stream } from "effect"
import { MAX_SANDBOX_MOUNTS } from "../../domain/limits.ts"
import { isInside, join } from "../../domain/path.ts"
import type { Hidden } from "../../domain/sandbox/confinement.ts"
import { Processes } from "../../services/processes.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { type ConfinedCommand, type Enclosure, type OpenEnclosure, SandboxError } from "../../services/sandbox.ts"
import { inputTo } from "../system/real-pipes.ts"
import { linkStats, orUndefined, realPathOf } from "../system/syscalls.ts"
import { toSandboxError } from "./attempt.ts"
import { commandArgs, sessionArgs, STATE_MOUNT, TMP_FOLDERS } from "./bubblewrap-args.ts"
import { makeFifos } from "./fifos.ts"
import { forwardPorts } from "./forwarder.ts"
import { serveProxy } from "./proxy.ts"
import { startSupervisor } from "./supervisor-link.ts"
import { PRELUDE } from "./supervisor.ts"

/** NixOS keeps its programs here, and `/run` is private. */
const SYSTEM_LINKS = ["/run/current-system", "/run/booted-system", "/run/opengl-driver"]

const MAX_STARTS = 5
/** After this a command is taken to have begun, so that its own time limit applies. */
const BEGIN_MS = 2000

/** A read-only mount does not stop a connection, so each socket that a program of the machine has bound is covered. */
const machineSockets = (roots: ReadonlyArray<string>): ReadonlyArray<Hidden> => {
  const table = orUndefined(() => fs.readFileSync("/proc/net/unix", "utf8")) ?? ""
  const paths = new Set(Array.from(table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm), ([, path = ""]) => path))
  const isPrivate = (path: string): boolean => path.startsWith("/run/") && !roots.some((root) => isInside(root, path))
  return [...paths].flatMap((given) => {
    const path = isPrivate(given) ? undefined : realPathOf(given)
    const stats = path === undefined ? undefined : linkStats(path)
    return path && stats?.isSocket() ? [{ path, isFolder: false, inode: stats.ino }] : []
  })
}

/** Node runs the supervisor. One that lies in a temporary folder, as conda's may, needs its libraries from there too. */
const nodeFiles = (roots: ReadonlyArray<string>): ReadonlyArray<string> => {
  const libraries = join(process.execPath, "../../lib")
  const isIn = (folder: string): boolean => isInside(folder, libraries)
  const isOutOfSight = TMP_FOLDERS.some(isIn) && !roots.some(isIn) && fs.existsSync(libraries)
  return isOutOfSight ? [process.execPath, libraries] : [process.execPath]
}

export const open: OpenEnclosure = Effect.fnUntraced(function* (given, network) {
  const processes = yield* Processes
  const find = (name: string): Effect.Effect<string, SandboxError> =>
    Effect.mapError(processes.find(name, given.roots), toSandboxError)
  const bwrap = yield* find("bwrap")
  const mkfifo = yield* find("mkfifo")
  const isRoot = process.getuid?.() === 0
  const links = SYSTEM_LINKS.filter((path) => fs.existsSync(path))
  const readable = [...given.readable, bwrap, ...nodeFiles(given.roots), ...links]
  const view = { ...given, readable }

  const link = yield* startSupervisor(bwrap, sessionArgs(view, isRoot))
  const proxyPort = yield* serveProxy(link.proxyListener, network)
  yield* Effect.forkScoped(forwardPorts(link, network))

  const fifos = yield* makeFifos(mkfifo, view.stateFolder)
  const asSeenInside = (path: string): string => STATE_MOUNT + path.slice(view.stateFolder.length)

  const start = Effect.fnUntraced(function* ({ line, cwd, env, confinement, takesInput }: ConfinedCommand) {
    const hidden = [...confinement.hidden, ...machineSockets(view.roots)]
    const { args, toCheck } = commandArgs(view, { ...confinement, hidden }, isRoot, (path) => linkStats(path)?.ino)
    if (toCheck.length > MAX_SANDBOX_MOUNTS)
      return yield* new SandboxError({
        message: `over ${MAX_SANDBOX_MOUNTS} files would need protecting one by one. Deny their folders instead`,
      })
    const { path, reader } = yield* fifos.forOutput
    const input = takesInput ? yield* fifos.forInput : undefined
    const { began, exit, gone } = yield* link.start({
      command: bwrap,
      args: [...args, "--chdir", cwd, "--", "bash", "-c", PRELUDE + line],
      env,
      pipe: asSeenInside(path),
      inputPipe: input && asSeenInside(input.path),
      mounts: toCheck,
      leavesNothing: confinement.writable.length > 0,
    })
    const stdout = Stream.ignore(NodeStream.fromReadable<Uint8Array>({ evaluate: () => reader, closeOnDone: false }))
    return { began, child: { stdout, stderr: Stream.empty, exit, gone, ...inputTo(input?.writer) } }
  })

  // Other programs' sockets come and go, and bwrap fails on one that has gone since they were listed.
  const spawn: Enclosure["spawn"] = Effect.fnUntraced(function* (command) {
    for (let starts = 1; ; starts++) {
      const scope = yield* Scope.fork(yield* Effect.scope)
      const { began, child } = yield* Scope.provide(start(command), scope)
      const hasBegun = Effect.timeoutOrElse(began, { duration: BEGIN_MS, orElse: () => Effect.succeed(true) })
      if (starts === MAX_STARTS || (yield* onRealClock(hasBegun)) || !link.isOpen()) return child
      yield* Scope.close(scope, Exit.void)
    }
  })

  return { proxyPort, tmpFolder: TMP_FOLDERS[0] ?? "", isOpen: link.isOpen, spawn }
})
