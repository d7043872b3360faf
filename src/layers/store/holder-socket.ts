/** Whether the holder behind a socket is alive. A socket that does not answer proves nothing, so the kernel is asked. */
import { connect } from "node:net"
import { Effect } from "effect"
import { basename, join } from "../../domain/path.ts"
import { onRealClock } from "../../services/real-clock.ts"
import { isListening } from "../system/platform.ts"
import { codeOf } from "../system/syscalls.ts"

/** A holder that is letting go removes its socket's file just before it closes the socket. */
const SECOND_LOOK_MS = 200

export interface LiveHolder {
  readonly pid: number
  /** Where its socket is, as this process sees the disk. Undefined if it is nowhere in sight. */
  readonly address: string | undefined
}

/** A full backlog is EAGAIN on Linux. On macOS it is ECONNREFUSED, as a dead holder's socket is. */
const knock = (path: string): Effect.Effect<"open" | "refused" | "missing"> =>
  Effect.callback((resume) => {
    const probe = connect(path, () => {
      probe.destroy()
      resume(Effect.succeed("open"))
    })
    probe.on("error", (error) => {
      if (codeOf(error) === "EAGAIN") resume(Effect.succeed("open"))
      else resume(Effect.succeed(codeOf(error) === "ECONNREFUSED" ? "refused" : "missing"))
    })
  })

const look = Effect.fnUntraced(function* (socket: string, folder: string): Effect.fn.Return<LiveHolder | undefined> {
  const name = basename(socket)
  const pid = Number.parseInt(name)
  let refusing: string | undefined
  for (const address of new Set([socket, join(folder, name)])) {
    const answer = yield* knock(address)
    if (answer === "open") return { pid, address }
    if (answer === "refused") refusing = address
  }
  return (yield* isListening(pid, name)) ? { pid, address: refusing } : undefined
})

/**
 * Undefined once the holder has died or let go. `socket` is the path that the holder knew. Under another mount path,
 * the same socket is in our own `folder`.
 */
export const findHolder = (socket: string, folder: string): Effect.Effect<LiveHolder | undefined> =>
  Effect.flatMap(look(socket, folder), (holder) =>
    holder && holder.address === undefined
      ? onRealClock(Effect.delay(look(socket, folder), SECOND_LOOK_MS))
      : Effect.succeed(holder),
  )
