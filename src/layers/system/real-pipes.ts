/**
 * What Node gives a child as a pipe is a socket, which Linux cannot reopen as `/dev/stderr`, and any script may try.
 * Node cannot make a real one, so this makes a FIFO, takes away its name, and reopens it through `/proc`.
 */
import * as fs from "node:fs"
import { Socket } from "node:net"
import { tmpdir } from "node:os"
import type { Writable } from "node:stream"
import { Effect, type Scope } from "effect"
import { join } from "../../domain/path.ts"
import type { Child } from "../../services/processes.ts"
import { childProcess, orUndefined } from "./syscalls.ts"

/** Refers to a file without opening it for reading or writing. */
const O_PATH = 0o10000000

export interface Pipe {
  readonly reader: Socket
  /** To be given to a child, and then closed. */
  readonly writer: number
}

export interface InputPipe {
  /** To be given to a child, and then closed. */
  readonly reader: number
  readonly writer: Socket
}

/** Each gives nothing where Node's own will have to do. */
export interface RealPipes {
  readonly forOutput: Effect.Effect<Pipe | undefined>
  readonly forInput: Effect.Effect<InputPipe | undefined>
}

export const writerOf = (fd: number): Socket =>
  new Socket({ fd, readable: false, writable: true }).on("error", () => {})

/** Without a stream, these do nothing. */
export const inputTo = (stdin: Writable | null | undefined): Pick<Child, "write" | "endInput"> => ({
  write: (text) => Effect.sync(() => void stdin?.write(text)),
  // A pipe cannot be half closed, as `end` would have it.
  endInput: Effect.sync(() => void stdin?.write("", () => stdin.destroy())),
})

const reopen = (handle: number, flags: number): number | undefined =>
  orUndefined(() => fs.openSync(`/proc/self/fd/${handle}`, flags))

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

/** `path` is where `mkfifo` is. */
export const realPipes = Effect.fnUntraced(function* (
  path: string | undefined,
): Effect.fn.Return<RealPipes, never, Scope.Scope> {
  const idle: Array<number> = []
  let isClosed = false
  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      isClosed = true
      for (const handle of idle.splice(0)) fs.closeSync(handle)
    }),
  )

  const take = Effect.suspend(() => {
    if (process.platform !== "linux") return Effect.undefined
    return idle.length > 0 ? Effect.succeed(idle.pop()) : makeFifo(path)
  })

  const forInput = Effect.map(take, (handle) => {
    if (handle === undefined) return undefined
    // Opened for both, it does not wait for the other end.
    const fd = reopen(handle, fs.constants.O_RDWR)
    const reader = fd === undefined ? undefined : reopen(handle, fs.constants.O_RDONLY)
    fs.closeSync(handle)
    if (fd !== undefined && reader !== undefined) return { reader, writer: writerOf(fd) }
    if (fd !== undefined) fs.closeSync(fd)
    return undefined
  })

  const forOutput = Effect.map(take, (handle) => {
    if (handle === undefined) return undefined
    const fd = reopen(handle, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    const writer = fd === undefined ? undefined : reopen(handle, fs.constants.O_WRONLY)
    if (fd === undefined || writer === undefined) {
      for (const opened of [handle, fd]) if (opened !== undefined) fs.closeSync(opened)
      return undefined
    }
    const reader = new Socket({ fd, readable: true, writable: false }).on("error", () => {})
    // Only a pipe that was read to its end has no writer left, and can serve another command.
    reader.on("close", () => (reader.readableEnded && !isClosed ? idle.push(handle) : fs.closeSync(handle)))
    return { reader, writer }
  })
  return { forInput, forOutput }
})
