/**
 * The command line as a value, by Node's own parser. With the same flags on `effect/cli`, the start-up chunk measures
 * 120 KB more, and an editor waits about a tenth longer for its first session.
 */
import { parseArgs } from "node:util"
import { Result } from "effect"
import { Mode } from "../../domain/session/options.ts"
import { messageOf } from "../../domain/text.ts"

export const USAGE = `Tandem, a coding agent for your editor, terminal and phone.

Usage
  tandem                       Start a session in this terminal
  tandem attach [ID]           Join a session, even in mid-turn; with no ID, pick one
  tandem --acp                 Speak the Agent Client Protocol on stdio (also: tandem acp)
  tandem -p "PROMPT"           Run one turn and print the answer; also reads piped stdin
  tandem sessions              List sessions: all, or those of -C DIR
  tandem serve                 Run the gateway, for browsers, phones and other machines
  tandem login [PROVIDER]      Store a provider's key, or choose a server on this machine
  tandem logout [PROVIDER]     Drop that again
  tandem models                List the models that you can use
  tandem mcp COMMAND           Add, list or remove MCP servers, or log in to one; see tandem mcp --help
  tandem doctor                Check the set-up

Options
  -C DIR                       Work in DIR (an editor gives each session its own)
  --model ID                   The model for new sessions: PROVIDER/ID, or an id of Anthropic's
  --mode MODE                  Their mode: default, acceptEdits, plan, or auto, which asks nothing inside a sandbox
  --continue                   Go on with the folder's latest session
  --yes                        Ask nothing; deny rules still hold
  --json                       With -p, sessions and models: print JSON lines
  --keep-jobs                  With -p: leave the servers that it started running
  --connect URL                With --acp: use the gateway at URL, with TANDEM_TOKEN
  --self-test                  Run an exchange with a built-in model; needs no key
  --version, --help

Options of serve
  --host HOST, --port PORT     Where to listen; 127.0.0.1 and 7437 by default, and port 0 picks one
  --cert FILE, --key FILE      Serve over TLS
  --public-url URL             The address of a proxy or tunnel in front of it
`

const OPTIONS = {
  acp: { type: "boolean" },
  print: { type: "boolean", short: "p" },
  cwd: { type: "string", short: "C" },
  model: { type: "string" },
  mode: { type: "string" },
  continue: { type: "boolean" },
  yes: { type: "boolean" },
  json: { type: "boolean" },
  "keep-jobs": { type: "boolean" },
  connect: { type: "string" },
  host: { type: "string" },
  port: { type: "string" },
  cert: { type: "string" },
  key: { type: "string" },
  "public-url": { type: "string" },
  "self-test": { type: "boolean" },
  version: { type: "boolean", short: "v" },
  help: { type: "boolean", short: "h" },
} as const

const COMMANDS = ["acp", "attach", "serve", "sessions", "login", "logout", "models", "doctor"] as const

export type CliFlags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"]

export interface Invocation {
  readonly command: (typeof COMMANDS)[number] | "mcp" | "help" | "version" | "self-test" | "print" | "terminal"
  readonly flags: CliFlags
  /** The words after the command. */
  readonly words: ReadonlyArray<string>
}

export const modeOf = (flags: CliFlags): Mode | undefined => Mode.literals.find((mode) => mode === flags.mode)

/** `mcp` has flags of its own, so all that follows it is left as words. */
const asMcp = (args: ReadonlyArray<string>): Result.Result<Invocation, string> | undefined => {
  const at = args.indexOf("mcp")
  const before = at < 0 ? undefined : Result.try(() => parseArgs({ args: args.slice(0, at), options: OPTIONS }).values)
  const flags = before && Result.getOrUndefined(before)
  return flags && !flags.print && !flags.help
    ? Result.succeed({ command: "mcp", flags, words: args.slice(at + 1) })
    : undefined
}

/** Fails with what is wrong. */
export const parseInvocation = (args: ReadonlyArray<string>): Result.Result<Invocation, string> =>
  asMcp(args) ??
  Result.try({
    try: () => parseArgs({ args: [...args], options: OPTIONS, allowPositionals: true }),
    catch: (error) => messageOf(error).replace(/\. To specify a positional.*/s, "."),
  }).pipe(
    Result.flatMap(({ values: flags, positionals }): Result.Result<Invocation, string> => {
      const byFlag = (["help", "version", "self-test", "print"] as const).find((name) => flags[name])
      if (byFlag === "print" && flags.acp) return Result.fail("-p and --acp cannot be used together.")
      if (flags["keep-jobs"] && !flags.print) return Result.fail("--keep-jobs goes with -p.")
      if (flags.connect !== undefined && !flags.acp && positionals[0] !== "acp")
        return Result.fail("--connect goes with --acp.")
      if (flags.connect !== undefined && (flags.yes || flags.model || flags.mode))
        return Result.fail("With --connect, give --yes, --mode and --model to the gateway.")
      if (flags.mode !== undefined && !modeOf(flags))
        return Result.fail(`--mode must be one of ${Mode.literals.join(", ")}.`)
      if (byFlag) return Result.succeed({ command: byFlag, flags, words: positionals })
      // Editors append `login` to the command that they were configured with.
      const [name = flags.acp ? "acp" : undefined, ...words] =
        positionals[0] === "acp" && positionals[1] ? positionals.slice(1) : positionals
      const command = name === undefined ? "terminal" : COMMANDS.find((known) => known === name)
      if (command === undefined)
        return Result.fail(`There is no command ${JSON.stringify(name)}. For a prompt, use -p.`)
      if (command === "attach" && (flags.acp || flags.continue || flags.model || flags.mode))
        return Result.fail("attach joins a session as it is, so it takes no --acp, --continue, --mode or --model.")
      const extra = words[["attach", "login", "logout"].includes(command) ? 1 : 0]
      return extra !== undefined
        ? Result.fail(`Unexpected argument ${JSON.stringify(extra)}.`)
        : Result.succeed({ command, flags, words })
    }),
  )
