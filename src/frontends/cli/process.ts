/** The process around a command: its output, its log and its exit. */
import { Cause, Config, Data, Effect, Exit, Layer, Logger, LogLevel, Predicate, References, Runtime } from "effect"
import { inert, messageOf } from "../../domain/text.ts"

/** The command was given wrongly. */
export class UsageError extends Data.TaggedError("UsageError")<{ readonly message: string }> {}

/** The command was given rightly, and could not do its work. */
export class CommandError extends Data.TaggedError("CommandError")<{ readonly message: string }> {}

export const EXIT = { ok: 0, failure: 1, usage: 2, interrupted: 130 } as const

/** An agent exits within 2 s of being told to, by the end of its input or by a signal. */
export const SHUTDOWN_MS = 1800

/** What a subcommand does. It gives its exit code, or fails with a message for the user. */
export type CliProgram<R = never> = Effect.Effect<number, { readonly message: string }, R>

const { stdout, stderr } = process
/** Bound now, because `--acp` later points `stdout.write` at stderr. */
const write = stdout.write.bind(stdout)

/** Text for a program goes out as it is; text for a terminal loses its control sequences. */
export const out = (text: string): Effect.Effect<void> =>
  Effect.sync(() => void write(stdout.isTTY ? inert(text) : text))
export const err = (text: string): Effect.Effect<void> => Effect.sync(() => void stderr.write(inert(text)))

/** Ends the process after `millis`, even if a finalizer is stuck. */
export const exitWithin = (millis: number, code: number): Effect.Effect<void> =>
  Effect.sync(() => void setTimeout(() => process.exit(code), millis))

const exitOnceFlushed = (code: number): void => {
  stdout.on("error", () => process.exit(code))
  write("", () => process.exit(code))
}

/** A level that is not known counts as the default, so that a typing mistake cannot stop an editor's agent. */
const levelNamed = (name: string): LogLevel.LogLevel =>
  LogLevel.values.find((level) => level.toLowerCase() === name.toLowerCase().replace("warning", "warn")) ?? "Error"

const logLevel = Config.String("TANDEM_LOG").pipe(Config.withDefault("error"), Config.map(levelNamed))

const stderrLogger = Layer.merge(
  Logger.layer([Logger.map(Logger.formatLogFmt, (line) => stderr.write(`${inert(line)}\n`))]),
  Layer.effect(References.MinimumLogLevel, logLevel),
)

const report = (error: { readonly message: string }): Effect.Effect<number> =>
  error instanceof UsageError
    ? Effect.as(err(`tandem: ${error.message}\nSee tandem --help.\n`), EXIT.usage)
    : Effect.as(err(`tandem: ${error.message}\n`), EXIT.failure)

/**
 * `NodeRuntime.runMain` interrupts the program on a signal, and exits without waiting for stdout. Here each
 * subcommand decides what a signal means (`--acp` first answers its open requests), and no output is cut off.
 */
const runAndExit = Runtime.makeRunMain(({ fiber, teardown }) => {
  // A reader that has gone, or a stray rejection in a dependency, must not end a live session.
  for (const stream of [stdout, stderr]) stream.on("error", () => {})
  process.on("uncaughtException", (error) => stderr.write(`tandem: unexpected error: ${inert(messageOf(error))}\n`))
  fiber.addObserver((exit) => teardown(exit, exitOnceFlushed))
})

const teardown: Runtime.Teardown = (exit, onExit) =>
  onExit(Exit.isSuccess(exit) && Predicate.isNumber(exit.value) ? exit.value : EXIT.failure)

export const runMain = (program: CliProgram): void =>
  program.pipe(
    Effect.provide(stderrLogger),
    Effect.catch(report),
    Effect.catchCause((cause) => report({ message: Cause.pretty(cause) })),
    runAndExit({ teardown }),
  )
