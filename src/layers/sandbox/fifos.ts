/** Named pipes for the input and output of commands, since what Node gives a child cannot be reopened as `/dev/stderr`. */
import * as fs from "node:fs"
import { Socket } from "node:net"
import { Effect, type Scope } from "effect"
import { join } from "../../domain/path.ts"
import { Processes } from "../../services/processes.ts"
import type { SandboxError } from "../../services/sandbox.ts"
import { writerOf } from "../system/real-pipes.ts"
import { attempt, toSandboxError } from "./attempt.ts"

/** The agent's end of each is open until the scope closes. */
export interface Fifos {
  readonly forOutput: Effect.Effect<{ readonly path: string; readonly reader: Socket }, SandboxError, Scope.Scope>
  readonly forInput: Effect.Effect<{ readonly path: string; readonly writer: Socket }, SandboxError, Scope.Scope>
}

export const makeFifos = Effect.fnUntraced(function* (
  mkfifo: string,
  stateFolder: string,
): Effect.fn.Return<Fifos, SandboxError, Processes | Scope.Scope> {
  const processes = yield* Processes
  const folder = yield* Effect.acquireRelease(
    attempt(() => fs.mkdtempSync(join(stateFolder, "pipes-"))),
    (path) => Effect.sync(() => fs.rmSync(path, { recursive: true, force: true })),
  )
  const idle: Array<string> = []
  let made = 0

  const take = Effect.gen(function* () {
    const unused = idle.pop()
    if (unused !== undefined) return unused
    // One process makes two, since a command may need both an input and an output.
    const [path, spare] = [join(folder, String(made++)), join(folder, String(made++))]
    yield* (yield* processes.spawn({ command: mkfifo, args: [path, spare], cwd: "/" })).exit
    idle.push(spare)
    return path
  }).pipe(Effect.scoped, Effect.mapError(toSandboxError))

  const openOutput = (path: string): Effect.Success<Fifos["forOutput"]> => {
    const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    const reader = new Socket({ fd, readable: true, writable: false }).on("error", () => {})
    // Only a pipe that was read to its end has no writer left, and can serve another command.
    reader.on("close", () => reader.readableEnded && idle.push(path))
    return { path, reader }
  }

  return {
    forOutput: Effect.flatMap(take, (path) =>
      Effect.acquireRelease(
        attempt(() => openOutput(path)),
        ({ reader }) => Effect.sync(() => reader.destroy()),
      ),
    ),
    // It is never used again, since it may still hold input that nobody read.
    forInput: Effect.flatMap(take, (path) =>
      Effect.acquireRelease(
        attempt(() => ({ path, writer: writerOf(fs.openSync(path, fs.constants.O_RDWR)) })),
        ({ writer }) => Effect.sync(() => writer.destroy()),
      ),
    ),
  }
})
