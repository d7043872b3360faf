/** `tandem mcp`. It starts and contacts nothing that an untrusted project defines, and prints no header or variable. */
import { createInterface } from "node:readline"
import { Effect, Result, Stream } from "effect"
import { MCP_FIRST_WAIT_MS } from "../../../domain/limits.ts"
import { isWebAddress } from "../../../domain/mcp/elicitation.ts"
import { type McpServerConfig, parseServer } from "../../../domain/mcp/servers.ts"
import { spell } from "../../../domain/shell/words.ts"
import { count, inert } from "../../../domain/text.ts"
import {
  addServer,
  type ConfigScope,
  fileToAddTo,
  removeServer,
  serverFiles,
} from "../../../layers/mcp/server-files.ts"
import { browserFor } from "../../../layers/system/browser.ts"
import { Disk } from "../../../services/disk.ts"
import { withGrants } from "../../../services/grants.ts"
import type { Host } from "../../../services/host.ts"
import { Mcp, McpError } from "../../../services/mcp.ts"
import type { Processes } from "../../../services/processes.ts"
import { Redactor } from "../../../services/redactor.ts"
import { type Configuration, type ListedServer, type Owner, Settings } from "../../../services/settings.ts"
import type { Invocation } from "../arguments.ts"
import { folderOf } from "../open-session.ts"
import { type CliProgram, err, EXIT, out, UsageError } from "../process.ts"
import { MCP_USAGE, parseMcpCommand } from "./mcp-arguments.ts"

export const notTrusted = (owner: Owner): string =>
  owner === "claude"
    ? "your Claude Code settings are not trusted yet; a first prompt asks"
    : "this project is not trusted yet; a first prompt there asks"

/** Starts a server, says what it offers, and stops it. */
export const tryServer = (config: McpServerConfig, cwd: string): Effect.Effect<string, McpError, Mcp> =>
  Mcp.use((mcp) => mcp.connect(config, { cwd, roots: () => [cwd] })).pipe(
    Effect.map((connection) => count(connection.tools().length, "tool")),
    Effect.timeoutOrElse({
      duration: MCP_FIRST_WAIT_MS,
      orElse: () => Effect.fail(new McpError({ message: "It did not answer." })),
    }),
    Effect.scoped,
  )

/** Those that a session here would start, by name. */
const usableServers = Effect.fnUntraced(function* (loaded: Configuration) {
  const { settings, waiting } = yield* withGrants(loaded, (yield* Settings).isTrusted)
  return { waiting, byName: new Map(settings.servers.map((server) => [server.name, server])) }
})

const add = Effect.fnUntraced(function* (projectRoot: string, name: string, scope: ConfigScope, entry: object) {
  const file = yield* fileToAddTo(scope, projectRoot)
  if (Object.hasOwn(file.entries, name))
    return yield* new McpError({ message: `${file.path} already has a server named "${name}". Remove it first.` })
  yield* addServer(file, name, entry)
  return yield* out(`Added "${name}" to ${file.path}. To try it, run tandem mcp list.\n`)
})

const remove = Effect.fnUntraced(function* (settings: Configuration, cwd: string, name: string, scope?: ConfigScope) {
  const files = (yield* serverFiles(settings.projectRoot, cwd)).filter(
    (file) => Object.hasOwn(file.entries, name) && file.scope === (scope ?? file.scope),
  )
  if (files.length === 0) {
    const where = scope ? ` in the scope ${scope}` : ""
    return yield* new McpError({
      message: [`There is no server named "${name}"${where}.`, ...settings.warnings].join("\n"),
    })
  }
  if (new Set(files.map((file) => file.scope)).size > 1) {
    const paths = files.map(({ path }) => path).join(" and ")
    return yield* new UsageError({ message: `"${name}" is in ${paths}. Choose with --scope user or --scope project.` })
  }
  for (const file of files)
    yield* Effect.andThen(removeServer(file, name), out(`Removed "${name}" from ${file.path}.\n`))
  // Only the user's own entry takes its sign-in along, and no later command could name it.
  const own = files[0]?.scope === "user" ? settings.servers.find((server) => server.name === name) : undefined
  if (!own || own.type === "stdio") return
  const others = [...settings.servers, ...(settings.project?.servers ?? [])].filter((server) => server !== own)
  const isShared = others.some((server) => server.type !== "stdio" && server.url === own.url)
  if (!isShared && isWebAddress(own.url) && (yield* (yield* Mcp).signOut(own))) yield* out("Signed out of it too.\n")
})

/** As it is written, so that a variable shows its name. A query may hold a key. */
const describe = (name: string, entry: unknown): string =>
  Result.match(parseServer(name, entry), {
    onFailure: () => "?",
    onSuccess: (server) =>
      server.type === "stdio"
        ? spell([server.command, ...server.args])
        : `${server.url.replace(/\?.*/s, "?…").replace(/\/\/[^/]*@/, "//…@")} (${server.type})`,
  })

const list = Effect.fnUntraced(function* (settings: Configuration, cwd: string) {
  const { redact } = yield* Redactor
  const { waiting, byName } = yield* usableServers(settings)
  const rows = settings.listedServers
  const counted = rows.filter(({ switchedOffBy, owner }) => !switchedOffBy && !waiting.has(owner))
  const stateOf = (row: ListedServer): Effect.Effect<string, never, Mcp> => {
    if (row.switchedOffBy)
      return Effect.succeed(row.switchedOffBy === row.path ? "disabled" : `disabled by ${row.switchedOffBy}`)
    if (!counted.includes(row)) return Effect.succeed(`not started: ${notTrusted(row.owner)}`)
    const winner = counted.findLast(({ name }) => name === row.name)
    if (winner !== row) return Effect.succeed(`not used: ${winner?.path} has the same name`)
    const config = byName.get(row.name)
    if (!config) return Effect.succeed("not started: its entry cannot be used")
    return Effect.match(tryServer(config, cwd), {
      onSuccess: (offers) => `connected, ${offers}`,
      onFailure: ({ message }) => `failed: ${message}`,
    })
  }
  const blocks = yield* Effect.forEach(
    rows,
    (row) =>
      Effect.map(stateOf(row), (state) =>
        [`${row.name}: ${state}`, `  ${describe(row.name, row.entry)}`, `  from ${row.path}`]
          .map((line) => `${inert(line).replaceAll("\n", " ")}\n`)
          .join(""),
      ),
    { concurrency: "unbounded" },
  )
  yield* out(redact(blocks.join("")) || "There are no MCP servers here. To add one, see tandem mcp --help.\n")
  yield* err(settings.warnings.map((warning) => `${warning}\n`).join(""))
})

const remoteNamed = Effect.fnUntraced(function* (settings: Configuration, name: string, verb: "login" | "logout") {
  const asking = [settings.project, settings.claude].find((grants) => grants?.servers.some((one) => one.name === name))
  const untrusted = asking?.servers.findLast((server) => server.name === name)
  // Signing out contacts nobody, so it needs no trust.
  const server = (yield* usableServers(settings)).byName.get(name) ?? (verb === "logout" ? untrusted : undefined)
  if (server?.type === "stdio") return yield* new McpError({ message: `"${name}" is a program, and has no sign-in.` })
  if (server) return server
  const problem = asking
    ? `"${name}" was not contacted: ${notTrusted(asking.owner)}.`
    : `There is no server named "${name}" here. For one that an editor brings, send /mcp ${verb} ${name} there.`
  return yield* new McpError({ message: [problem, ...settings.warnings].join("\n") })
})

const stdinLines: Stream.Stream<string> = Stream.unwrap(
  Effect.map(
    Effect.acquireRelease(
      Effect.sync(() => createInterface({ input: process.stdin, terminal: false })),
      (reader) => Effect.sync(() => reader.close()),
    ),
    (reader) => Stream.ignore(Stream.fromAsyncIterable(reader, String)),
  ),
)

const login = Effect.fnUntraced(function* (settings: Configuration, cwd: string, name: string) {
  const server = yield* remoteNamed(settings, name, "login")
  const { url, paste, finish } = yield* (yield* Mcp).signIn(server)
  yield* out(`To sign in to "${name}", open\n\n${url}\n\n`)
  yield* err(
    "If your browser is on another machine, it ends at a page that does not load. Paste that page's address here.\n",
  )
  yield* (yield* browserFor(cwd))?.(url) ?? Effect.void
  yield* stdinLines.pipe(
    Stream.filter((line) => line.trim() !== ""),
    Stream.runForEach((line) => Effect.catch(paste(line), ({ message }) => err(`${message}\n`))),
    Effect.forkScoped,
  )
  yield* out(`Signed in. The tokens are in ${yield* finish}.\n`)
}, Effect.scoped)

const logout = Effect.fnUntraced(function* (settings: Configuration, name: string) {
  const wasSignedIn = yield* (yield* Mcp).signOut(yield* remoteNamed(settings, name, "logout"))
  yield* out(wasSignedIn ? `Signed out of "${name}".\n` : `You are not signed in to "${name}".\n`)
})

export const mcp = ({ flags, words }: Invocation): CliProgram<Disk | Host | Mcp | Processes | Redactor | Settings> =>
  Effect.gen(function* () {
    const command = yield* Effect.mapError(
      Effect.fromResult(parseMcpCommand(words)),
      (message) => new UsageError({ message }),
    )
    if (command.verb === "help") return yield* out(MCP_USAGE)
    const cwd = folderOf({ cwd: command.cwd ?? flags.cwd })
    if ((yield* (yield* Disk).stat(cwd))?.type !== "folder")
      return yield* new UsageError({ message: `${cwd} is not a folder.` })
    const settings = yield* (yield* Settings).load(cwd)
    switch (command.verb) {
      case "add":
        return yield* add(settings.projectRoot, command.name, command.scope, command.entry)
      case "remove":
        return yield* remove(settings, cwd, command.name, command.scope)
      case "list":
        return yield* list(settings, cwd)
      case "login":
        return yield* login(settings, cwd, command.name)
      case "logout":
        return yield* logout(settings, command.name)
    }
  }).pipe(Effect.as(EXIT.ok))
