/** The words after `tandem mcp` as a value. They are those that Claude Code takes. No error quotes a value that may be a secret. */
import { parseArgs } from "node:util"
import { Result } from "effect"
import { isWebAddress } from "../../../domain/mcp/elicitation.ts"
import { messageOf } from "../../../domain/text.ts"
import type { ConfigScope } from "../../../layers/mcp/server-files.ts"

export const MCP_USAGE = `Usage
  tandem mcp add NAME -- COMMAND [ARGS…]     Add a server that runs on this machine
  tandem mcp add --transport http NAME URL   Add a remote one
  tandem mcp list                            List the servers, and try the trusted ones
  tandem mcp remove NAME                     Remove one
  tandem mcp login NAME                      Sign in to a remote server, in a browser
  tandem mcp logout NAME                     Drop its tokens

Options
  -s, --scope SCOPE            Where to add or remove: user (your settings; the default), or project (.mcp.json)
  -t, --transport TYPE         stdio, http or sse; by default what the command or the URL suggests
  -e, --env KEY=VALUE          A variable for the command; repeat it for more
  -H, --header "NAME: VALUE"   A header for the URL; repeat it for more
  --client-id ID               The OAuth client, where a server does not let clients register
  --callback-port PORT         The port that this client was registered with
  -C DIR                       Work in DIR
`

const OPTIONS = {
  scope: { type: "string", short: "s" },
  transport: { type: "string", short: "t" },
  env: { type: "string", short: "e", multiple: true },
  header: { type: "string", short: "H", multiple: true },
  "client-id": { type: "string" },
  "callback-port": { type: "string" },
  cwd: { type: "string", short: "C" },
  help: { type: "boolean", short: "h" },
} as const

type Flags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"]

export type McpCommand = { readonly cwd?: string | undefined } & (
  | { readonly verb: "help" }
  | { readonly verb: "list" }
  | { readonly verb: "login" | "logout" | "remove"; readonly name: string; readonly scope: ConfigScope | undefined }
  | { readonly verb: "add"; readonly name: string; readonly scope: ConfigScope; readonly entry: object }
)

const VARIABLE = /^([A-Za-z_]\w*)=([^]*)$/
const HEADER = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*(.*?)\s*$/

const pairsIn = (
  given: ReadonlyArray<string>,
  form: RegExp,
  wanted: string,
): Result.Result<object | undefined, string> => {
  const pairs = given.flatMap((text) => {
    const [, key, value = ""] = form.exec(text) ?? []
    return key === undefined ? [] : [[key, value] as const]
  })
  if (pairs.length < given.length) return Result.fail(wanted)
  return Result.succeed(pairs.length > 0 ? Object.fromEntries(pairs) : undefined)
}

const entryFor = ([target, ...args]: ReadonlyArray<string>, flags: Flags): Result.Result<object, string> => {
  if (!target) return Result.fail("Give the server's URL, or -- and its command.")
  const { env = [], header = [], "client-id": clientId, "callback-port": port } = flags
  const guess = /\/sse\/?(\?|$)/.test(target) ? "sse" : "http"
  const type = flags.transport?.replace(/^streamable-/, "") ?? (isWebAddress(target) ? guess : "stdio")
  if (type === "stdio") {
    if (header.length > 0 || clientId || port)
      return Result.fail("--header, --client-id and --callback-port go with a URL, not with a command.")
    return Result.map(pairsIn(env, VARIABLE, "--env takes KEY=VALUE."), (variables) => ({
      command: target,
      args: args.length > 0 ? args : undefined,
      env: variables,
    }))
  }
  if (type !== "http" && type !== "sse") return Result.fail("--transport must be stdio, http or sse.")
  if (!isWebAddress(target) && !target.includes("${"))
    return Result.fail("The URL must start with http:// or https://.")
  if (args.length > 0) return Result.fail("Nothing may follow the URL. Give each header its own --header, in quotes.")
  if (env.length > 0) return Result.fail("--env goes with a command. For a URL, use --header.")
  if (port !== undefined && !(/^[1-9]\d*$/.test(port) && Number(port) < 65_536))
    return Result.fail("--callback-port must be a number from 1 to 65535.")
  return Result.map(pairsIn(header, HEADER, '--header takes "NAME: VALUE".'), (headers) => ({
    type,
    url: target,
    headers,
    oauth: clientId || port ? { clientId, callbackPort: port ? Number(port) : undefined } : undefined,
  }))
}

/** `-e A=1 B=2` gives both to `-e`. */
const spreadVariables = (args: ReadonlyArray<string>): Array<string> => {
  let isInList = false
  const end = args.includes("--") ? args.indexOf("--") : args.length
  return args.flatMap((word, index) => {
    const goesOn = isInList && index < end && VARIABLE.test(word)
    isInList = goesOn || ["-e", "--env"].includes(args[index - 1] ?? "")
    return goesOn ? ["--env", word] : [word]
  })
}

const commandFor = (flags: Flags, [verb, name, ...rest]: ReadonlyArray<string>): Result.Result<McpCommand, string> => {
  if (flags.help || verb === undefined || verb === "help") return Result.succeed({ verb: "help" })
  if (verb !== "add" && verb !== "list" && verb !== "remove" && verb !== "login" && verb !== "logout")
    return Result.fail(`mcp has no command ${JSON.stringify(verb)}. It has add, list, remove, login and logout.`)
  const stray = Object.keys(flags).find((flag) => flag !== "cwd" && !(flag === "scope" && verb === "remove"))
  if (stray && verb !== "add") return Result.fail(`mcp ${verb} takes no --${stray}.`)
  const { cwd, scope } = flags
  if (verb === "list")
    return name === undefined ? Result.succeed({ verb, cwd }) : Result.fail("mcp list takes no name.")
  if (!name) return Result.fail(`mcp ${verb} needs the server's name.`)
  if (scope !== undefined && scope !== "user" && scope !== "project")
    return Result.fail("--scope must be user (your settings) or project (.mcp.json). There is no other.")
  if (verb !== "add")
    return rest.length > 0 ? Result.fail(`mcp ${verb} takes one name.`) : Result.succeed({ verb, name, scope, cwd })
  if (!/^[A-Za-z\d][\w.-]*$/.test(name))
    return Result.fail("The server's name comes first, and may have only letters, digits, _, - and dots.")
  return Result.map(entryFor(rest, flags), (entry) => ({ verb, name, scope: scope ?? "user", entry, cwd }))
}

export const parseMcpCommand = (args: ReadonlyArray<string>): Result.Result<McpCommand, string> =>
  Result.try({
    try: () => parseArgs({ args: spreadVariables(args), options: OPTIONS, allowPositionals: true }),
    catch: (error) =>
      messageOf(error).replace(/\. To specify a positional.*/s, ". Put -- before the server's command."),
  }).pipe(Result.flatMap(({ values, positionals }) => commandFor(values, positionals)))
