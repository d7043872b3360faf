/**
 * Asks the user's shell for the PATH that a terminal would have. Any shell will do, whatever its start-up files print or
 * ask, and one that hangs in them costs a bounded wait.
 */
import { Effect, Fiber, Option, type Scope, Stream } from "effect"
import { LOGIN_SHELL_TIMEOUT_MS } from "../../domain/limits.ts"
import type { Child, Program, SpawnError } from "../../services/processes.ts"

const MARK = "tandem-login-path="

/** Shells agree on little more than a program's path and single quotes, so `sh` does the printing. */
const PRINT = `/bin/sh -c 'echo; printf "%s%s\\n" ${MARK} "$PATH"'`

/**
 * For a shell that takes no command, or hands over to another. The colons are for a start-up file's questions: unlike an
 * empty line they agree to nothing, and as commands they do nothing.
 */
const TYPED = `${":\n".repeat(8)}${PRINT}\n`

const AS_IN_A_TERMINAL = ["-i", "-l", "-c", PRINT]

/** Each reads some of the files. csh and tcsh take `-l` only by itself. */
const IN_PARTS = [["-l"], ["-i", "-c", PRINT], ["-c", PRINT]]

/** The parts are tried once the whole has failed, or has taken this long. */
const PATIENCE_MS = 2000

/** Gives no folders if the shell does not say. */
export const loginPath = (
  run: (how: Pick<Program, "args" | "stdin" | "reopensOutput">) => Effect.Effect<Child, SpawnError, Scope.Scope>,
): Effect.Effect<ReadonlyArray<string>> => {
  const ask = (args: ReadonlyArray<string>, limitMs: number): Effect.Effect<ReadonlyArray<string>> =>
    Effect.gen(function* () {
      // fish cannot read commands from a socket, so it needs real pipes.
      const { stdout, stderr, write, endInput } = yield* run({ args, stdin: "open", reopensOutput: true })
      yield* Effect.andThen(write(TYPED), endInput)
      yield* Effect.forkScoped(Stream.runDrain(stderr))
      const line = yield* stdout.pipe(
        Stream.decodeText(),
        Stream.splitLines,
        Stream.filter((printed) => printed.startsWith(MARK)),
        Stream.take(1),
        Stream.mkString,
      )
      return line.slice(MARK.length).split(":").filter(Boolean)
    }).pipe(
      Effect.timeout(limitMs),
      Effect.scoped,
      Effect.orElseSucceed(() => []),
    )

  return Effect.gen(function* () {
    const whole = yield* Effect.forkScoped(ask(AS_IN_A_TERMINAL, LOGIN_SHELL_TIMEOUT_MS))
    const early = Option.getOrElse(yield* Effect.timeoutOption(Fiber.join(whole), PATIENCE_MS), () => [])
    if (early.length > 0) return early
    const parts = yield* Effect.forkScoped(
      Effect.forEach(IN_PARTS, (args) => ask(args, LOGIN_SHELL_TIMEOUT_MS - PATIENCE_MS), { concurrency: "unbounded" }),
    )
    const late = yield* Fiber.join(whole)
    return late.length > 0 ? late : (yield* Fiber.join(parts)).flat()
  }).pipe(Effect.scoped)
}
