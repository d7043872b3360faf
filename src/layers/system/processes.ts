/**
 * Each child leads a session of its own, so it has no terminal and all that it starts can be found. No finalizer
 * runs after SIGKILL, so a watcher reads a pipe from the agent and kills those sessions when it closes.
 *
 * Effect's spawner measures the same, within a tenth, at start-up and for each command. It is not used because it
 * signals only a child's process group, and because the watcher must be told in the same synchronous step as the spawn.
 */
import type { ChildProcess } from "node:child_process"
import { closeSync } from "node:fs"
import { createRequire } from "node:module"
import { userInfo } from "node:os"
import type { Readable } from "node:stream"
import { fileURLToPath } from "node:url"
import * as NodeStream from "@effect/platform-node/NodeStream"
import { Deferred, Effect, Layer, RcRef, type Scope, Stream, Struct } from "effect"
import { dirname } from "../../domain/path.ts"
import type { ExitStatus } from "../../domain/session/events.ts"
import { messageOf } from "../../domain/text.ts"
import { type Environment, Host } from "../../services/host.ts"
import { type OwnChild, Processes, type Program, SpawnError } from "../../services/processes.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { Settings } from "../../services/settings.ts"
import { BUILT_IN_KEY_VARIABLES } from "../model/providers.ts"
import { once } from "../once.ts"
import { loginPath } from "./login-path.ts"
import { relayOutput } from "./output-relay.ts"
import { foldersOutside, programOutside } from "./path-search.ts"
import { descendantsOf, groupsOf, KILL_DESCENDANTS, signal, straysOf } from "./platform.ts"
import { inputTo, realPipes } from "./real-pipes.ts"
import { childProcess, codeOf, orUndefined, reasonOf, statOf } from "./syscalls.ts"

const FORCE_KILL_AFTER_MS = 400
const FIRST_LOOK_MS = 100
const LOOK_EVERY_MS = 5000
const WATCHER_IDLE_MS = 1000
const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin"]

/** Each line lists the leaders now alive, and the last whole one counts. */
const WATCHER = `trap '' HUP INT TERM
while read -r line; do leaders=$line; done
[ -n "$leaders" ] || exit
${KILL_DESCENDANTS}`

const startWatcher = Effect.acquireRelease(
  Effect.sync(() => {
    const watcher = childProcess().spawn("/bin/sh", ["-c", WATCHER], {
      detached: true,
      cwd: "/",
      env: { PATH: SYSTEM_PATH.join(":") },
      stdio: ["pipe", "ignore", "ignore"],
    })
    watcher.on("error", () => {}).stdin.on("error", () => {})
    return { watcher, leaders: new Set<number>() }
  }),
  ({ watcher }) => Effect.sync(() => watcher.stdin.end()),
)

const bytesOf = (readable: Readable | null): Stream.Stream<Uint8Array> =>
  readable ? Stream.ignore(NodeStream.fromReadable({ evaluate: () => readable, closeOnDone: false })) : Stream.empty

const failure = (child: ChildProcess, { command, cwd }: Program): Effect.Effect<never, SpawnError> =>
  Effect.callback((resume) => {
    child.once("error", (error) => {
      const missing = statOf(cwd) ? "it was not found" : `the folder ${cwd} does not exist`
      const why = codeOf(error) === "ENOENT" ? missing : reasonOf(error)
      resume(Effect.fail(new SpawnError({ message: `Could not start ${command}: ${why}.` })))
    })
  })

/** Where `@vscode/ripgrep` keeps its binary. Importing the package to ask would start Node's ES module loader. */
const ripgrep = Effect.try({
  try: () =>
    createRequire(createRequire(import.meta.url).resolve("@vscode/ripgrep")).resolve(
      `@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`,
    ),
  catch: (error) => new SpawnError({ message: `ripgrep is not installed: ${messageOf(error).split("\n", 1).join()}` }),
})

const make = Effect.gen(function* () {
  const { publicEnv, home } = yield* Host
  const settings = yield* Settings
  const systemPath = [...SYSTEM_PATH, publicEnv.PATH].join(":")
  const shared = yield* RcRef.make({
    acquire: Effect.all([startWatcher, realPipes(systemPath)]),
    idleTimeToLive: WATCHER_IDLE_MS,
  })

  const distrusted = new Set<string>()

  const withoutKeys = Effect.fnUntraced(function* (env: Environment): Effect.fn.Return<Environment> {
    const keys = (yield* settings.latestProviders).flatMap(({ keyVariables }) => keyVariables)
    return Struct.omit(env, [...BUILT_IN_KEY_VARIABLES, ...keys])
  })

  const start = Effect.fnUntraced(function* (
    program: Program,
    env: Environment,
  ): Effect.fn.Return<OwnChild, SpawnError, Scope.Scope> {
    const [{ watcher, leaders }, pipes] = yield* RcRef.get(shared)
    const pipe = program.reopensOutput ? yield* pipes.forOutput : undefined
    const input = program.reopensOutput && program.stdin === "open" ? yield* pipes.forInput : undefined
    yield* Effect.addFinalizer(() => Effect.sync(() => [pipe?.reader, input?.writer].forEach((end) => end?.destroy())))
    const tellWatcher = (): boolean => watcher.stdin.write(`${[...leaders].join(" ")}\n`)
    const startedAt = performance.now()
    const exit = Deferred.makeUnsafe<ExitStatus>()
    const closed = Deferred.makeUnsafe<void>()

    const child = yield* Effect.try({
      try: () => {
        const started = childProcess().spawn(program.command, program.args, {
          cwd: program.cwd,
          env: { ...env, PWD: program.cwd, ...program.env },
          detached: true,
          stdio: [input?.reader ?? (program.stdin ? "pipe" : "ignore"), pipe?.writer ?? "pipe", pipe?.writer ?? "pipe"],
        })
        if (started.pid !== undefined) leaders.add(started.pid)
        tellWatcher()
        // Node discards the output of a child that exits before anyone listens.
        for (const output of [started.stdout, started.stderr]) output?.on("readable", () => {})
        started.stdin?.on("error", () => {})
        if (typeof program.stdin === "object") started.stdin?.end(program.stdin.text)
        return started.on("exit", (code, name) =>
          Deferred.doneUnsafe(exit, Effect.succeed({ code: code ?? undefined, signal: name ?? undefined })),
        )
      },
      catch: (error) => new SpawnError({ message: `Could not start ${program.command}: ${reasonOf(error)}.` }),
    }).pipe(Effect.ensuring(Effect.sync(() => [pipe?.writer, input?.reader].forEach((fd) => fd && closeSync(fd)))))
    const stdout = pipe?.reader ?? child.stdout
    const closing = pipe?.reader ?? child
    closing.on("close", () => Deferred.doneUnsafe(closed, Effect.void))
    const { pid } = child
    if (pid === undefined) return yield* failure(child, program)

    /** Once nothing is left the number may go to another process, so it is never signalled again. */
    const survivors = (): ReadonlyArray<number> => {
      const left = leaders.has(pid) ? descendantsOf(pid, performance.now() - startedAt) : []
      if (left.length === 0 && leaders.delete(pid)) tellWatcher()
      return left
    }
    yield* Effect.addFinalizer(() =>
      Effect.gen(function* () {
        child.stdin?.end()
        const strays = leaders.has(pid) ? straysOf(pid) : []
        if (leaders.has(pid) && signal(-pid, "SIGTERM")) {
          for (const output of [stdout, child.stderr]) output?.on("readable", () => void output.read()).read()
          yield* Effect.timeoutOption(Effect.andThen(Deferred.await(closed), Deferred.await(exit)), FORCE_KILL_AFTER_MS)
          signal(-pid, "SIGKILL")
        }
        for (const other of [...survivors(), ...strays]) signal(other, "SIGKILL")
        if (leaders.delete(pid)) tellWatcher()
        for (const stream of child.stdio) stream?.destroy()
      }).pipe(onRealClock),
    )

    return {
      stdout: bytesOf(stdout),
      stderr: bytesOf(child.stderr),
      ...inputTo(input?.writer ?? child.stdin),
      exit: Deferred.await(exit),
      leave: Effect.try({
        try: () => {
          const running = survivors()
          if (running.length === 0) return undefined
          const groups = groupsOf([...running, ...straysOf(pid)])
          const outputPath = relayOutput(pid, stdout, input?.writer ?? child.stdin, systemPath)
          leaders.delete(pid)
          tellWatcher()
          return { groups, outputPath }
        },
        catch: (error) => new SpawnError({ message: `Its output would have nowhere to go: ${reasonOf(error)}.` }),
      }),
      gone: Effect.gen(function* () {
        yield* Deferred.await(exit)
        // The first look waits too, which keeps it off the path from one step to the next.
        yield* Effect.sleep(FIRST_LOOK_MS)
        while (survivors().length > 0) yield* Effect.sleep(LOOK_EVERY_MS)
      }).pipe(onRealClock),
    }
  }, Effect.uninterruptible)

  /** An editor that was started from a launcher has only the system's folders on its PATH. */
  const loginEnvironment = Effect.gen(function* () {
    const own = (publicEnv.PATH ?? "").split(":").filter(Boolean)
    if (own.some((folder) => !SYSTEM_PATH.includes(folder) && !/\/(games|snap\/bin)$/.test(folder))) return publicEnv
    const command = publicEnv.SHELL || orUndefined(() => userInfo().shell) || "/bin/sh"
    const env = yield* withoutKeys(publicEnv)
    const found = yield* loginPath((how) => start({ ...how, command, cwd: home }, env))
    const folders = [...found, ...(own.length > 0 ? own : SYSTEM_PATH)]
    return { ...publicEnv, PATH: [...new Set(folders)].join(":") }
  })
  const usersEnvironment = yield* once(onRealClock(loginEnvironment))

  const environment = Effect.fnUntraced(function* (awayFrom?: ReadonlyArray<string>) {
    const env = yield* withoutKeys(yield* usersEnvironment)
    return awayFrom
      ? { ...env, PATH: foldersOutside(env.PATH, [...awayFrom, ...distrusted]).join(":") || "/usr/bin" }
      : env
  })

  return Processes.of({
    ripgrep,
    environment,
    spawn: (program) => Effect.flatMap(environment(program.awayFrom), (env) => start(program, env)),
    find: Effect.fnUntraced(function* (name, roots) {
      const { PATH = "" } = yield* usersEnvironment
      const found = programOutside(name, [PATH, ...SYSTEM_PATH, "/opt/homebrew/bin"].join(":"), [
        ...roots,
        ...distrusted,
      ])
      return found ?? (yield* new SpawnError({ message: `${name} is not installed` }))
    }),
    distrust: (roots) => Effect.sync(() => roots.forEach((root) => distrusted.add(root))),
    ownFiles: yield* Effect.cached(
      Effect.map(
        Effect.orElseSucceed(ripgrep, () => process.execPath),
        (path) => [process.execPath, path, dirname(fileURLToPath(import.meta.url))],
      ),
    ),
  })
})

export const nodeProcesses: Layer.Layer<Processes, never, Host | Settings> = Layer.effect(Processes, make)
