/** All that differs between Linux and macOS. */
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { Effect } from "effect"
import type { Program } from "../../services/processes.ts"
import { childProcess, orUndefined } from "./syscalls.ts"

/** The longest path that a local socket may have, on the stricter of the two. */
export const MAX_SOCKET_PATH_BYTES = 103

export const signal = (pid: number, name: NodeJS.Signals | 0): boolean =>
  orUndefined(() => process.kill(pid, name)) ?? false

/** Too short a time for process ids to come all the way round. */
const YOUNG_MS = 1000

const readProc = (path: string): string => orUndefined(() => readFileSync(`/proc/${path}`, "latin1")) ?? ""

/** Ids are given out in order, so a young process's descendants are among the few that came after it. */
const candidates = (leader: number, ageMs: number): ReadonlyArray<number> => {
  const newest = ageMs < YOUNG_MS ? Number(readProc("loadavg").split(" ")[4]) : 0
  const [first, last] = newest >= leader ? [leader, newest] : [1, Infinity]
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid >= first && pid <= last)
}

/**
 * What to signal to reach everything that `leader` started: its process group, and on Linux each live process
 * of its session too, which takes in those that, like `timeout`, move to a group of their own.
 */
export const descendantsOf = (leader: number, ageMs: number): ReadonlyArray<number> => {
  if (process.platform !== "linux") return signal(-leader, 0) ? [-leader] : []
  return candidates(leader, ageMs).filter((pid) => {
    const stat = existsSync(`/proc/${pid}`) ? readProc(`${pid}/stat`) : ""
    const [state, , , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 4)
    return Number(session) === leader && state !== "Z"
  })
}

const NETSTAT_TIMEOUT_MS = 3000

/** The kernel's list of local sockets, which names each by the path that it was bound to. Empty if it cannot be had. */
const socketTable = (pid: number): Effect.Effect<string> =>
  process.platform === "linux"
    ? // The process may be in a network namespace of its own, or its id from another namespace than ours.
      Effect.sync(() => readProc("net/unix") + readProc(`${pid}/net/unix`))
    : Effect.callback((resume, abort) => {
        if (!signal(pid, 0)) return resume(Effect.succeed(""))
        const options = { signal: abort, timeout: NETSTAT_TIMEOUT_MS, maxBuffer: Infinity }
        childProcess().execFile("/usr/sbin/netstat", ["-an", "-f", "unix"], options, (error, out) =>
          resume(Effect.succeed(error ? "" : out)),
        )
      })

/**
 * Whether the socket that process `pid` made under the unique file name `name` is still open, be its file removed or out
 * of sight. Neither a reboot nor a reused id can make it seem so, unless the system lists no sockets.
 */
export const isListening = (pid: number, name: string): Effect.Effect<boolean> =>
  Effect.map(socketTable(pid), (table) =>
    table === "" ? pid !== process.pid && signal(pid, 0) : table.includes(`/${name}`),
  )

type KeychainCall = Omit<Program, "cwd">
const SERVICE = "tandem"
const ACCOUNT = "anthropic"
const secretTool = (verb: ReadonlyArray<string>): KeychainCall => ({
  command: "secret-tool",
  args: [...verb, "service", SERVICE, "account", ACCOUNT],
})
const security = (verb: string, ...more: ReadonlyArray<string>): KeychainCall => ({
  command: "security",
  args: [verb, "-s", SERVICE, "-a", ACCOUNT, ...more],
})

/** The system keychain's own command. The key goes to it on stdin, where `ps` cannot see it. */
export const keychain: {
  readonly find: KeychainCall
  readonly clear: KeychainCall
  readonly store: (key: string) => KeychainCall
} =
  process.platform === "darwin"
    ? {
        find: security("find-generic-password", "-w"),
        clear: security("delete-generic-password"),
        store: (key) => ({
          command: "security",
          args: ["-i"],
          stdin: {
            text: `add-generic-password -U -s ${SERVICE} -a ${ACCOUNT} -X ${Buffer.from(key).toString("hex")}\n`,
          },
        }),
      }
    : {
        find: secretTool(["lookup"]),
        clear: secretTool(["clear"]),
        store: (key) => ({ ...secretTool(["store", "--label=Tandem"]), stdin: { text: key } }),
      }
