/**
 * The one process that a session keeps inside its network and process namespaces. It starts each command's own bwrap,
 * which is how commands come to share a loopback, and it hands sockets from in there to the agent.
 *
 * `supervise` is run from its text, so that nothing is loaded from a file that a command could change. It can
 * therefore use nothing from outside its own body.
 */
import type { ExitStatus } from "../../domain/session/events.ts"
import type { Environment } from "../../services/host.ts"

export type Order =
  | {
      readonly _tag: "Start"
      readonly id: number
      readonly command: string
      readonly args: ReadonlyArray<string>
      readonly env: Environment
      /** A FIFO for its output. */
      readonly pipe: string
      /** A FIFO for its input, which the agent holds open. */
      readonly inputPipe: string | undefined
      /** The mounts that it must have before it may go on, with the inode that each shows where that is known. */
      readonly mounts: ReadonlyArray<readonly [path: string, inode: number | null]>
      /** What it has started is ended before its exit is reported. */
      readonly leavesNothing: boolean
    }
  | { readonly _tag: "Kill"; readonly id: number }
  | { readonly _tag: "Connect"; readonly id: number; readonly port: number }

/** `Ready` comes with the proxy's listener, and `Connected` with a socket unless the connection failed. */
export type Report =
  | { readonly _tag: "Ready" }
  | { readonly _tag: "Began"; readonly id: number }
  | { readonly _tag: "Exited"; readonly id: number; readonly status: ExitStatus }
  | { readonly _tag: "Gone"; readonly id: number }
  | { readonly _tag: "Connected"; readonly id: number }
  | { readonly _tag: "Listening"; readonly ports: ReadonlyArray<number> }

/** Goes before a command's line. It says on descriptor 3 that the mounts are made, and waits until they are checked. */
export const PRELUDE = "echo >&3; read -r -u 3 || exit 125; exec 3>&- 5>&-; "

export const supervise = (): void => {
  const fs = process.getBuiltinModule("node:fs")
  const net = process.getBuiltinModule("node:net")
  const { spawn } = process.getBuiltinModule("node:child_process")
  const LOOK_EVERY_MS = 250
  const FORCE_KILL_AFTER_MS = 400
  /** Each command leads a session of its own. */
  const leaders = new Map<number, number>()
  const isRoot = process.getuid?.() === 0
  let proxyPort = 0
  let looking: NodeJS.Timeout | undefined

  // Commands can signal this process. Under this title `pkill node` passes it by, and SIGUSR1 would open Node's inspector.
  process.title = "tandem-sandbox"
  for (const name of ["SIGUSR1", "SIGUSR2", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"]) process.on(name, () => {})
  process.on("disconnect", () => process.exit())

  const attempt = <A>(call: () => A): A | undefined => {
    try {
      return call()
    } catch {
      return undefined
    }
  }
  const report = (message: Report): void => void process.send?.(message)
  const read = (path: string): string => attempt(() => fs.readFileSync(`/proc/${path}`, "utf8")) ?? ""

  const membersOf = (leader: number): ReadonlyArray<number> =>
    fs
      .readdirSync("/proc")
      .map(Number)
      .filter((pid) => {
        const stat = pid > 0 ? read(`${pid}/stat`) : ""
        const [state, , , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 4)
        return Number(session) === leader && state !== "Z"
      })

  const forgetIfGone = (id: number): boolean => {
    if (membersOf(leaders.get(id) ?? -1).length > 0) return false
    leaders.delete(id)
    report({ _tag: "Gone", id })
    return true
  }

  /** SIGTERM comes first, so that git can remove its locks. */
  const terminate = (leader: number, onGone: () => void): void => {
    attempt(() => process.kill(-leader, "SIGTERM"))
    const deadline = Date.now() + FORCE_KILL_AFTER_MS
    const insist = (): void => {
      const members = membersOf(leader)
      if (members.length === 0) return onGone()
      // Those that have left the group got no warning, and so are not waited for.
      if (Date.now() > deadline || !attempt(() => process.kill(-leader, 0)))
        for (const pid of members) attempt(() => process.kill(pid, "SIGKILL"))
      setTimeout(insist, 2)
    }
    insist()
  }

  const look = (): void => {
    for (const id of leaders.keys()) forgetIfGone(id)
    const listeners = (read("net/tcp") + read("net/tcp6")).matchAll(/^ *\d+: \w+:(\w+) \w+:0000 0A /gm)
    const ports = [...new Set(Array.from(listeners, ([, hex = ""]) => Number.parseInt(hex, 16)))].filter(
      (port) => port !== proxyPort,
    )
    report({ _tag: "Listening", ports })
    looking = leaders.size + ports.length > 0 ? setTimeout(look, LOOK_EVERY_MS) : undefined
  }

  /** A process that is already running could swap a path for a link while bwrap mounts it. */
  const hasMounts = (pid: number, mounts: Extract<Order, { _tag: "Start" }>["mounts"]): boolean => {
    const unescape = (field = ""): string =>
      field.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)))
    const points = new Set(
      read(`${pid}/mountinfo`)
        .split("\n")
        .map((line) => unescape(line.split(" ")[4])),
    )
    const inodeAt = (path: string): number | undefined => attempt(() => fs.lstatSync(`/proc/${pid}/root${path}`).ino)
    return mounts.every(([path, inode]) => points.has(path) && (inode === null || inodeAt(path) === inode))
  }

  /** Left to itself, bwrap maps only the user who runs it. */
  const mapEveryUser = (pid: number): void => {
    for (const map of ["uid_map", "gid_map"])
      fs.writeFileSync(`/proc/${pid}/${map}`, read(`self/${map}`).replace(/^ *(\d+) +\d+/gm, "$1 $1"))
  }

  const start = (order: Extract<Order, { _tag: "Start" }>): void => {
    const { id, command, args, env, pipe, inputPipe, mounts, leavesNothing } = order
    // A blocking open would never return if the agent had already let go. Node makes a child's stdin block again.
    const input =
      inputPipe === undefined ? "ignore" : fs.openSync(inputPipe, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    const output = fs.openSync(pipe, "w")
    let isOver = false
    const end = (status: ExitStatus, complaint?: string): void => {
      if (isOver) return
      isOver = true
      if (complaint) attempt(() => fs.writeSync(output, `${complaint}\n`))
      fs.closeSync(output)
      forgetIfGone(id)
      report({ _tag: "Exited", id, status })
    }
    const child = attempt(() =>
      spawn(command, ["--info-fd", "4", ...(isRoot ? ["--userns-block-fd", "5"] : []), ...args], {
        env,
        detached: true,
        stdio: [input, output, output, "pipe", "pipe", isRoot ? "pipe" : "ignore"],
      }),
    )
    if (input !== "ignore") fs.closeSync(input)
    if (!child) return end({ code: 126 }, "The sandbox could not start the command.")
    child.on("error", ({ message }) => end({ code: 126 }, `The sandbox could not start the command: ${message}`))
    child.on("exit", (code, signal) => {
      const status = { code: code ?? undefined, signal: signal ?? undefined }
      if (leavesNothing && child.pid !== undefined) terminate(child.pid, () => end(status))
      else end(status)
    })
    if (child.pid !== undefined) leaders.set(id, child.pid)
    looking ??= setTimeout(look, LOOK_EVERY_MS)

    const [gate, info, mapped] = Array.from(child.stdio).slice(3)
    if (!(gate instanceof net.Socket) || !info) return
    const pid = new Promise<number>((resolve) => {
      let json = ""
      info
        .on("error", () => {})
        .on("data", (chunk: Buffer) => {
          const digits = /"child-pid": (\d+)\D/.exec((json += chunk.toString()))?.[1]
          if (digits) resolve(Number(digits))
        })
    })
    if (mapped instanceof net.Socket) {
      mapped.on("error", () => {}).resume()
      // If this fails, so does bwrap, and it says why.
      void pid.then((inside) => {
        attempt(() => mapEveryUser(inside))
        mapped.end("\n")
      })
    }
    const open = (inside: number): void => {
      if (isOver) return
      // The report is written first, since the command may kill this process and must not then be run again.
      if (hasMounts(inside, mounts))
        return void process.send?.({ _tag: "Began", id }, undefined, undefined, () => gate.end("\n"))
      gate.destroy()
      end({ code: 125 }, "Not run: files were being moved while the sandbox was set up. Try again.")
    }
    gate.on("error", () => {}).once("data", () => void pid.then(open))
  }

  const kill = (id: number): void => {
    const forget = (): void => {
      leaders.delete(id)
      report({ _tag: "Gone", id })
    }
    const leader = leaders.get(id)
    if (leader === undefined) forget()
    else terminate(leader, forget)
  }

  const connect = (id: number, port: number, hosts: ReadonlyArray<string>): void => {
    const [host, ...others] = hosts
    if (host === undefined) return report({ _tag: "Connected", id })
    // Paused, so that what a server says first is left for the agent to read.
    const socket = new net.Socket().pause()
    socket.once("error", () => connect(id, port, others))
    socket.connect(port, host, () => process.send?.({ _tag: "Connected", id }, socket))
  }

  process.on("message", (order: Order) => {
    if (order._tag === "Start") start(order)
    else if (order._tag === "Kill") kill(order.id)
    else connect(order.id, order.port, ["127.0.0.1", "::1"])
  })

  const listener = net.createServer().listen(0, "127.0.0.1", () => {
    const address = listener.address()
    proxyPort = typeof address === "object" && address ? address.port : 0
    process.send?.({ _tag: "Ready" }, listener, undefined, () => listener.close())
  })
}
