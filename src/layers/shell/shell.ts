/** Commands run as the agent's own children or, with `"shell": "editor"`, in the editor's terminal. */
import { Clock, Deferred, Effect, Exit, Fiber, Layer, Result, Scope, Stream } from "effect"
import { join } from "../../domain/path.ts"
import { oneLine, withStatus } from "../../domain/text.ts"
import { Credentials } from "../../services/credentials.ts"
import { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { Redactor } from "../../services/redactor.ts"
import { CurrentSession, outputFolder } from "../../services/session/current-session.ts"
import { FrontEnds } from "../../services/session/front-ends.ts"
import { Journal } from "../../services/session/journal.ts"
import { CommandKeepers, type RunningCommand, Shell } from "../../services/session/shell.ts"
import { ToolError } from "../../services/tool-error.ts"
import { Conversation } from "../../services/turn/conversation.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { once } from "../once.ts"
import type { SandboxServices } from "../sandbox/sandboxed-commands.ts"
import { inEditor } from "./editor-terminal.ts"
import { offerToKeep } from "./keeping.ts"
import type { Launch } from "./launch.ts"
import { makeCapture } from "./output-capture.ts"
import { pipeThrough, withMarkedStderr } from "./piped.ts"
import { ONLY_READING, unattended } from "./variables.ts"

/** A child left in the background keeps the pipe open, so the shell's own last words get only this long. */
const DRAIN_MS = 250
/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 10

const make = Effect.gen(function* () {
  const { cwd, folder } = yield* CurrentSession
  const credentials = yield* Credentials
  const frontEnds = yield* FrontEnds
  const env = unattended((yield* Host).publicEnv)
  const journal = yield* Journal
  const keepers = yield* CommandKeepers
  const processes = yield* Processes
  const redactor = yield* Redactor
  // Made first, so that it outlasts the commands.
  const sandboxScope = yield* Scope.fork(yield* Effect.scope)
  const commands = yield* Scope.fork(yield* Effect.scope, "parallel")
  let first: { readonly turn: TurnConfig["Service"]; readonly startMs: number } | undefined
  const noteStart = Effect.gen(function* () {
    const turn = yield* TurnConfig
    if (first?.turn !== turn) first = { turn, startMs: (yield* onRealClock(Clock.currentTimeMillis)) - CLOCK_SLACK_MS }
  })

  const services = yield* Effect.context<SandboxServices>()
  const sandboxed = yield* once(
    Effect.flatMap(
      Effect.promise(() => import("../sandbox/sandboxed-commands.ts")),
      ({ makeSandboxedCommands }) =>
        Effect.provideContext(Scope.provide(makeSandboxedCommands, sandboxScope), services),
    ),
  )
  /** Whether the sandbox works is found out once in a turn. */
  let tried: { readonly turnId: string; readonly failure: string | undefined } | undefined

  const spawn = Effect.fnUntraced(function* ({
    line: typed,
    keys,
    place,
    takesInput,
  }: Pick<Launch, "line" | "keys" | "place" | "takesInput">) {
    const line = `exec 2>&1; ${typed}`
    if (place?.where === "sandbox") {
      const inSandbox = (yield* sandboxed).spawn(line, env, place, takesInput)
      return yield* Effect.provideContext(Scope.provide(inSandbox, yield* Effect.scope), services).pipe(
        Effect.mapError(({ message }) => new ToolError({ message: `The sandbox failed: ${message}.` })),
        Effect.map((child) => ({ ...child, leave: undefined })),
      )
    }
    const isUnasked = place?.where === "reading"
    const child = yield* processes.spawn({
      command: "bash",
      // Where its stdin is a socket, bash would take itself for a remote shell and read .bashrc.
      args: takesInput ? ["--norc", "-c", line] : ["-c", line],
      stdin: takesInput ? "open" : undefined,
      reopensOutput: true,
      cwd,
      env: isUnasked ? { ...env, ...ONLY_READING } : { ...keys, ...env },
      awayFrom: isUnasked ? (yield* TurnConfig).folders.roots : undefined,
    })
    return { ...child, notes: (): ReadonlyArray<string> => [] }
  })

  const asChild = Effect.fnUntraced(function* (launch: Launch, release: Effect.Effect<void>) {
    const { id, maxChars } = launch
    const capture = yield* Effect.acquireRelease(
      Effect.sync(() => makeCapture(join(outputFolder(folder), `${id}.txt`), redactor, maxChars)),
      ({ close }) => Effect.sync(close),
    )
    const child = yield* spawn(launch)
    const read = (output: Stream.Stream<Uint8Array>): Effect.Effect<void> =>
      Stream.runForEachArray(output, (chunks) => Effect.sync(() => chunks.forEach(capture.add)))
    // The line sends all to stdout, so stderr has at most a few words on why it could not start.
    const reading = yield* Effect.forkScoped(Effect.andThen(read(child.stdout), read(child.stderr)))
    const drained = Effect.suspend(() =>
      reading.pollUnsafe() ? Effect.void : onRealClock(Effect.timeoutOption(Fiber.await(reading), DRAIN_MS)),
    )
    yield* Effect.forkIn(child.gone.pipe(Effect.andThen(drained), Effect.andThen(release)), commands)
    const left = keepers && (yield* offerToKeep(keepers, oneLine(redactor.redact(launch.line), 200), child.leave))
    const exit = Effect.tap(child.exit, drained)
    return {
      exit: left ? Effect.raceFirst(exit, Deferred.await(left)) : exit,
      latest: Effect.sync(capture.latest),
      collect: Effect.sync(() => {
        const output = capture.collect()
        return child.notes(output).reduce(withStatus, output)
      }),
      printed: (text, among) =>
        Effect.callback((resume) => Effect.sync(capture.watch(text, among, () => resume(Effect.void)))),
      type: (text, isLast) =>
        Effect.all([noteStart, child.write(text), isLast ? child.endInput : Effect.void], { discard: true }),
      kill: release,
    } satisfies RunningCommand
  })

  const spareKeys = Effect.gen(function* () {
    const { model } = journal.state().options
    return yield* credentials.variablesFor(model, (yield* Conversation).agent?.model ?? model)
  })

  /** Each command has a scope of its own, which `start` is given the closing of. */
  const inOwnScope = Effect.fnUntraced(function* <A, R>(
    start: (release: Effect.Effect<void>) => Effect.Effect<A, { readonly message: string }, R>,
  ) {
    yield* noteStart
    const scope = yield* Scope.fork(commands)
    const release = Effect.uninterruptible(Scope.close(scope, Exit.void))
    return yield* start(release).pipe(
      Scope.provide(scope),
      Effect.onError(() => release),
      Effect.mapError(({ message }) => new ToolError({ message })),
    )
  })

  return Shell.of({
    start: Effect.fnUntraced(function* (command) {
      const launch = { ...command, cwd, keys: yield* spareKeys }
      const { settings, prompter } = yield* TurnConfig
      const open =
        settings.shell === "editor" && !command.place && frontEnds.members().includes(prompter) && prompter.openTerminal
      if (open) return yield* inOwnScope((release) => inEditor(prompter, open, launch, release))
      return yield* inOwnScope((release) => asChild(launch, release))
    }),
    pipe: Effect.fnUntraced(function* ({ line, input, sandboxed: isSandboxed }) {
      const keys = yield* spareKeys
      const place = isSandboxed ? ({ _tag: "Place", where: "sandbox" } as const) : undefined
      return yield* inOwnScope(
        Effect.fnUntraced(function* (release) {
          const child = yield* spawn({ line: withMarkedStderr(line), keys, place, takesInput: true })
          const printed = yield* pipeThrough(child, input)
          yield* Effect.forkIn(Effect.andThen(child.gone, release), commands)
          return printed
        }),
      )
    }),
    sandboxFailure: Effect.gen(function* () {
      const { turnId } = yield* TurnConfig
      if (tried?.turnId === turnId) return tried.failure
      const opened = yield* Effect.result(Effect.provideContext((yield* sandboxed).ready, services))
      tried = { turnId, failure: Result.isFailure(opened) ? opened.failure.message : undefined }
      return tried.failure
    }),
    firstStartMs: TurnConfig.useSync((turn) => (first?.turn === turn ? first.startMs : undefined)),
  })
})

export const sessionShell: Layer.Layer<Shell, never, Credentials | FrontEnds | Redactor | SandboxServices> =
  Layer.effect(Shell, make)
