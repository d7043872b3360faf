/** The process around a command: its output, its log and its exit. */
import { Cause, Data, Effect, Exit, Logger, LogLevel, References } from "effect"
import { inert, messageOf } from "../../domain/text.ts"

/** The command was given wrongly. */
export class UsageError extends Data.TaggedError("UsageError")<{ readonly message: string }> {}

export const EXIT = { ok: 0, failure: 1, usage: 2, interrupted: 130 } as const

/** An agent exits within 2 s of being told to, by the end of its input or by a signal. */
export const SHUTDOWN_MS = 1800

/** A program gives its exit code. */
export type Program<R = never> = Effect.Effect<number, { readonly message: string }, R>

const { stdout, stderr } = process
const write = stdout.write.bind(stdout)

/** Text for a program goes out as it is; text for a terminal loses its control sequences. */
export const out = (text: string): Effect.Effect<void> =>
  Effect.sync(() => void write(stdout.isTTY ? inert(text) : text))
export const err = (text: string): Effect.Effect<void> => Effect.sync(() => void stderr.write(inert(text)))

/** Ends the process once stdout has taken all that was written to it. */
const exit = (code: number): void => {
  stdout.on("error", () => process.exit(code))
  write("", () => process.exit(code))
}

/** From now on the process has this long, whatever is still stuck. */
export const exitWithin = (millis: number, code: number): Effect.Effect<void> =>
  Effect.sync(() => void setTimeout(() => process.exit(code), millis))

const levelOf = (name = ""): LogLevel.LogLevel =>
  LogLevel.values.find((level) => level.toLowerCase() === name.toLowerCase().replace("warning", "warn")) ?? "Error"

export const runProgram = (program: Program): void => {
  // A reader that has gone, or a stray rejection in a dependency, must not end a live session.
  for (const stream of [stdout, stderr]) stream.on("error", () => {})
  process.on("uncaughtException", (error) => stderr.write(`tandem: unexpected error: ${inert(messageOf(error))}\n`))

  const fiber = program.pipe(
    Effect.catch((error) =>
      error instanceof UsageError
        ? Effect.as(err(`tandem: ${error.message}\nSee tandem --help.\n`), EXIT.usage)
        : Effect.as(err(`tandem: ${error.message}\n`), EXIT.failure),
    ),
    Effect.provide(Logger.layer([Logger.map(Logger.formatLogFmt, (line) => stderr.write(`${inert(line)}\n`))])),
    Effect.provideService(References.MinimumLogLevel, levelOf(process.env.TANDEM_LOG)),
    Effect.runFork,
  )
  fiber.addObserver((result) => {
    if (Exit.isFailure(result)) stderr.write(`tandem: ${Cause.pretty(result.cause)}\n`)
    exit(Exit.isSuccess(result) ? result.value : EXIT.failure)
  })
}
