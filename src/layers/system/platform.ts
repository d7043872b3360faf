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
/** Trying this many ids is quicker than listing all processes. */
const FEW_IDS = 32

const readProc = (path: string): string => orUndefined(() => readFileSync(`/proc/${path}`, "latin1")) ?? ""

/** A process's state, parent, group and session. */
const statusOf = (pid: number): ReadonlyArray<string> => {
  const stat = existsSync(`/proc/${pid}`) ? readProc(`${pid}/stat`) : ""
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ", 4)
}

/** Ids are given out in order, so a young process's descendants are among the few that came after it. */
const candidates = (leader: number, ageMs: number): ReadonlyArray<number> => {
  const newest = ageMs < YOUNG_MS ? Number(readProc("loadavg").split(" ")[4]) : 0
  if (newest >= leader && newest - leader < FEW_IDS)
    return Array.from({ length: newest - leader + 1 }, (_, offset) => leader + offset)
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
    const [state, , , session] = statusOf(pid)
    return Number(session) === leader && state !== "Z"
  })
}

/** The process groups of what `descendantsOf` and `straysOf` gave. */
export const groupsOf = (targets: ReadonlyArray<number>): ReadonlyArray<number> =>
  [...new Set(targets.map((target) => (target < 0 ? -target : Number(statusOf(target)[2]))))].filter((id) => id > 1)

const TOOL_TIMEOUT_MS = 3000

/** Prints the process groups of all that descends from the groups in `$leaders`. */
export const GROUPS_BY_DESCENT = `/bin/ps -A -o pid= -o ppid= -o pgid= | awk -v leaders="$leaders" '
BEGIN { split(leaders, ids); for (i in ids) ours[ids[i]] = 1 }
{ parent[$1] = $2; group[$1] = $3 }
END {
  do {
    found = 0
    for (pid in group) if (!(group[pid] in ours) && (parent[pid] in group) && (group[parent[pid]] in ours)) found = ours[group[pid]] = 1
  } while (found)
  for (id in ours) print id
}'`

/** Goes round until none is left, since a process may fork while the others are killed. */
const KILL_SESSIONS = `for id in $leaders; do kill -s KILL -- "-$id"; done
for round in 1 2 3 4 5 6 7 8 9 10; do
  found=
  for file in /proc/[0-9]*/stat; do
    stat=
    while read -r line; do stat=$line; done < "$file"
    set -- \${stat##*) }
    case " $leaders " in *" \${4:-none} "*) pid=\${file%/stat}; [ "$1" != Z ] && kill -s KILL "\${pid#/proc/}" && found=1 ;; esac
  done
  [ -n "$found" ] || break
done`

/**
 * A script for `sh` that kills all that the processes in `$leaders` started. On Linux it runs no other program. macOS
 * has no way to list a session, so there it follows descent.
 */
export const KILL_DESCENDANTS: string =
  process.platform === "linux"
    ? KILL_SESSIONS
    : `for id in $(${GROUPS_BY_DESCENT}) $leaders; do kill -s KILL -- "-$id"; done`

/** What to signal besides `descendantsOf`. It can be found only while `leader` lives, and on Linux there is none. */
export const straysOf = (leader: number): ReadonlyArray<number> => {
  if (process.platform === "linux" || !signal(-leader, 0)) return []
  const options = { env: { PATH: "/usr/bin:/bin", leaders: `${leader}` }, timeout: TOOL_TIMEOUT_MS }
  const printed =
    orUndefined(() => childProcess().execFileSync("/bin/sh", ["-c", GROUPS_BY_DESCENT], options).toString()) ?? ""
  return printed
    .split("\n")
    .map(Number)
    .filter((group) => group > 1 && group !== leader)
    .map((group) => -group)
}

/** The kernel's list of local sockets, which names each by the path that it was bound to. Empty if it cannot be had. */
const socketTable = (pid: number): Effect.Effect<string> =>
  process.platform === "linux"
    ? // The process may be in a network namespace of its own, or its id from another namespace than ours.
      Effect.sync(() => readProc("net/unix") + readProc(`${pid}/net/unix`))
    : Effect.callback((resume, abort) => {
        if (!signal(pid, 0)) return resume(Effect.succeed(""))
        const options = { signal: abort, timeout: TOOL_TIMEOUT_MS, maxBuffer: Infinity }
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

/** The system keychain's own command. The key goes to it on stdin, where `ps` cannot see it. */
export const keychain = (
  account: string,
): {
  readonly find: KeychainCall
  readonly clear: KeychainCall
  readonly store: (key: string) => KeychainCall
} => {
  const secretTool = (...verb: ReadonlyArray<string>): KeychainCall => ({
    command: "secret-tool",
    args: [...verb, "service", SERVICE, "account", account],
  })
  const security = (verb: string, ...more: ReadonlyArray<string>): KeychainCall => ({
    command: "security",
    args: [verb, "-s", SERVICE, "-a", account, ...more],
  })
  return process.platform === "darwin"
    ? {
        find: security("find-generic-password", "-w"),
        clear: security("delete-generic-password"),
        store: (key) => ({
          command: "security",
          args: ["-i"],
          stdin: {
            text: `add-generic-password -U -s ${SERVICE} -a ${account} -X ${Buffer.from(key).toString("hex")}\n`,
          },
        }),
      }
    : {
        find: secretTool("lookup"),
        clear: secretTool("clear"),
        store: (key) => ({ ...secretTool("store", "--label=Tandem"), stdin: { text: key } }),
      }
}
