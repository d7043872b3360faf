/**
 * What Node gives a child as a pipe is a socket, which Linux cannot reopen as `/dev/stderr`, and any script may try.
 * Node cannot make a real one, so this makes a FIFO, takes away its name, and reopens it through `/proc`.
 */
import * as fs from "node:fs"
import { Socket } from "node:net"
import { tmpdir } from "node:os"
import { Effect, type Scope } from "effect"
import { join } from "../../domain/path.ts"
import { childProcess, orUndefined } from "./syscalls.ts"

/** Refers to a file without opening it for reading or writing. */
const O_PATH = 0o10000000

export interface Pipe {
  readonly reader: Socket
  /** To be given to a child, and then closed. */
  readonly writer: number
}

const makeFifo = (path: string | undefined): Effect.Effect<number | undefined> =>
  Effect.callback((resume) => {
    const folder = orUndefined(() => fs.mkdtempSync(join(tmpdir(), "tandem-")))
    if (folder === undefined) return resume(Effect.undefined)
    childProcess().execFile("mkfifo", [join(folder, "pipe")], { env: { PATH: path } }, () => {
      const handle = orUndefined(() => fs.openSync(join(folder, "pipe"), O_PATH))
      fs.rmSync(folder, { recursive: true, force: true })
      resume(Effect.succeed(handle))
    })
  })

/** Gives an effect that opens a pipe, or nothing where Node's own will have to do. `path` is where `mkfifo` is. */
export const realPipes = Effect.fnUntraced(function* (
  path: string | undefined,
): Effect.fn.Return<Effect.Effect<Pipe | undefined>, never, Scope.Scope> {
  const idle: Array<number> = []
  let isClosed = false
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      isClosed = true
      for (const handle of idle.splice(0)) fs.closeSync(handle)
    }),
  )

  return Effect.gen(function* () {
    const handle = process.platform === "linux" ? (idle.pop() ?? (yield* makeFifo(path))) : undefined
    if (handle === undefined) return undefined
    const open = (flags: number): number | undefined => orUndefined(() => fs.openSync(`/proc/self/fd/${handle}`, flags))
    const fd = open(fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    const writer = fd === undefined ? undefined : open(fs.constants.O_WRONLY)
    if (fd === undefined || writer === undefined) {
      for (const opened of [handle, fd]) if (opened !== undefined) fs.closeSync(opened)
      return undefined
    }
    const reader = new Socket({ fd, readable: true, writable: false }).on("error", () => {})
    // Only a pipe that was read to its end has no writer left, and can serve another command.
    reader.on("close", () => (reader.readableEnded && !isClosed ? idle.push(handle) : fs.closeSync(handle)))
    return { reader, writer }
  })
})
