/**
 * The command line as a value, by Node's own parser. With the same flags on `effect/cli`, the start-up chunk measures
 * 120 KB more, and an editor waits about a tenth longer for its first session.
 */
import { parseArgs } from "node:util"
import { Result } from "effect"
import { Mode } from "../../domain/session/options.ts"
import { nearestKey } from "../../domain/settings/unknown-keys.ts"
import { messageOf } from "../../domain/text.ts"
import type { TurnLimitValues } from "../../services/turn-limits.ts"

export const USAGE = `Tandem, a coding agent for your editor, terminal and phone.

Usage
  tandem ["PROMPT"]            Start a session in this terminal
  tandem attach [ID]           Join a session, even in mid-turn; with no ID, pick one
  tandem --acp                 Speak the Agent Client Protocol on stdio (also: tandem acp)
  tandem -p "PROMPT"           Run one turn and print the answer; also reads piped stdin
  tandem sessions [WORDS]      List sessions, or search them: all, or those of -C DIR
  tandem worktrees [tidy]      List the project's worktrees, or remove those that are clean and merged
  tandem serve                 Run the gateway, for browsers, phones and other machines
  tandem pair                  Print a new pairing link for the gateway that is running
  tandem devices [sign-out ID] List the paired browsers, or sign one out; all for ID signs out all
  tandem login [PROVIDER]      Store a provider's key, or choose a server on this machine
  tandem logout [PROVIDER]     Drop that again
  tandem models                List the models that you can use
  tandem mcp COMMAND           Add, list or remove MCP servers, or log in to one; see tandem mcp --help
  tandem doctor                Check the set-up

Options
  -C DIR                       Work in DIR (an editor gives each session its own)
  --model ID                   The model for new sessions: PROVIDER/ID, or an id of Anthropic's
  --mode MODE                  Their mode: default, acceptEdits, plan, or auto, which asks nothing inside a sandbox
  -c, --continue               Go on with the folder's latest session
  -r, --resume ID              Go on with the session whose id starts with ID
  -w, --worktree NAME          Work on a branch and checkout of that name, apart from your own tree
  --max-steps N                End a turn after N requests to the model
  --max-cost USD               End a turn once it has cost this many dollars
  --yes                        Ask nothing, unless --mode is given too; deny rules still hold
  --json                       With -p, sessions, worktrees, devices and models: print JSON lines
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
  continue: { type: "boolean", short: "c" },
  resume: { type: "string", short: "r" },
  worktree: { type: "string", short: "w" },
  "max-steps": { type: "string" },
  "max-cost": { type: "string" },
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

const COMMANDS = [
  "acp",
  "attach",
  "serve",
  "pair",
  "devices",
  "sessions",
  "worktrees",
  "login",
  "logout",
  "models",
  "doctor",
] as const

export type CliFlags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"]

export interface Invocation {
  readonly command: (typeof COMMANDS)[number] | "mcp" | "help" | "version" | "self-test" | "print" | "terminal"
  readonly flags: CliFlags
  /** The words after the command. For `print` and `terminal`, the prompt. */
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

export const limitsOf = ({ "max-steps": steps, "max-cost": cost }: CliFlags): TurnLimitValues => ({
  maxSteps: steps === undefined ? undefined : Number(steps),
  maxCost: cost === undefined ? undefined : Number(cost),
})

const TAKES_VALUE = new Set(
  Object.entries(OPTIONS).flatMap(([name, option]) =>
    option.type === "string" ? [`--${name}`, ...("short" in option ? [`-${option.short}`] : [])] : [],
  ),
)

/** Text that starts with a dash and cannot be meant as a flag, such as "- fix it" or "--force does nothing". */
const isProse = (arg: string): boolean => {
  const hasOwnValue = TAKES_VALUE.has(arg.split("=", 1).join()) || /^-C[/.~]/.test(arg)
  return arg.startsWith("-") && arg !== "--" && !hasOwnValue && !/^-+[a-z]\S*$/i.test(arg)
}

interface Parsed {
  readonly flags: CliFlags
  readonly positionals: ReadonlyArray<string>
  /** They all follow `--`, so none of them is a mistyped command. */
  readonly isLiteral: boolean
}

const parse = (args: ReadonlyArray<string>): Parsed => {
  const masked = args.map((arg, at) => (isProse(arg) && !TAKES_VALUE.has(args[at - 1] ?? "") ? "text" : arg))
  const { values, tokens } = parseArgs({ args: masked, options: OPTIONS, allowPositionals: true, tokens: true })
  return {
    flags: values,
    positionals: tokens.flatMap(({ kind, index }) => (kind === "positional" ? args.slice(index, index + 1) : [])),
    isLiteral: tokens.find(({ kind }) => kind !== "option")?.kind === "option-terminator",
  }
}

/** Commands of other programs, which someone may well try here. */
const COMMANDS_ELSEWHERE =
  /^(auth|config|init|install|list|ls|run|settings|setup|start|status|uninstall|update|upgrade)$/

/** Why these words are taken for a command that does not exist, and not for a prompt. */
const mistypedCommandIn = ([first = "", ...rest]: ReadonlyArray<string>): string | undefined => {
  if (!/^[\w-]+$/.test(first)) return undefined
  const isShort = rest.length < 2
  const flag = isShort && Object.hasOwn(OPTIONS, first) ? `--${first}` : undefined
  const meant = nearestKey(first, [...COMMANDS, "mcp"]) ?? flag
  if (meant === undefined && !(isShort && COMMANDS_ELSEWHERE.test(first))) return undefined
  const guess = meant === undefined ? "" : ` Did you mean tandem ${meant}?`
  return `There is no command ${JSON.stringify(first)}.${guess} To send it as a prompt, put -- before it.`
}

const faultInFlags = ({ flags, positionals }: Parsed): string | undefined => {
  const { "max-steps": steps, "max-cost": cost } = flags
  if (flags["keep-jobs"] && !flags.print) return "--keep-jobs goes with -p."
  if (flags.connect !== undefined && !flags.acp && positionals[0] !== "acp") return "--connect goes with --acp."
  if (flags.connect !== undefined && (flags.yes || flags.model || flags.mode))
    return "With --connect, give --yes, --mode and --model to the gateway."
  if (flags.connect !== undefined && (steps || cost))
    return "With --connect, give --max-steps and --max-cost to the gateway."
  if (flags.mode !== undefined && !modeOf(flags)) return `--mode must be one of ${Mode.literals.join(", ")}.`
  if (steps !== undefined && !/^0*[1-9]\d{0,8}$/.test(steps)) return "--max-steps must be a whole number above 0."
  if (cost !== undefined && !(/^\d{0,9}(\.\d+)?(e-\d+)?$/.test(cost) && Number(cost) > 0))
    return "--max-cost must be a number of US dollars above 0, such as 2.50."
  if (flags.worktree !== undefined && flags.connect !== undefined) return "--worktree does not work with --connect."
  if (flags.worktree !== undefined && flags.resume !== undefined)
    return "--resume goes on where the session works, so it takes no --worktree."
  if (flags.resume === "") return "--resume needs the start of a session's id."
  return flags.resume !== undefined && flags.continue ? "--resume and --continue cannot be used together." : undefined
}

const MOST_WORDS: Partial<Record<Invocation["command"], number>> = {
  attach: 1,
  devices: 2,
  login: 1,
  logout: 1,
  sessions: Infinity,
  worktrees: 2,
}

const invocationOf = ({ flags, positionals, isLiteral }: Parsed): Result.Result<Invocation, string> => {
  const byFlag = (["help", "version", "self-test", "print"] as const).find((name) => flags[name])
  if (byFlag === "print" && flags.acp) return Result.fail("-p and --acp cannot be used together.")
  if (byFlag) return Result.succeed({ command: byFlag, flags, words: positionals })
  // Editors append `login` to the command that they were configured with.
  const [name = flags.acp ? "acp" : undefined, ...words] =
    positionals[0] === "acp" && positionals[1] ? positionals.slice(1) : positionals
  const command = COMMANDS.find((known) => known === name)
  if (command === undefined) {
    if (flags.acp || positionals[0] === "acp") return Result.fail(`There is no command ${JSON.stringify(name)}.`)
    const mistake = isLiteral ? undefined : mistypedCommandIn(positionals)
    return mistake ? Result.fail(mistake) : Result.succeed({ command: "terminal", flags, words: positionals })
  }
  if (flags.resume !== undefined) return Result.fail("--resume goes with -p or the terminal.")
  if (flags.worktree !== undefined && !/^(acp|sessions|login)$/.test(command))
    return Result.fail("--worktree goes with the terminal, -p, --acp or sessions.")
  if (command === "attach" && (flags.acp || flags.continue || flags.model || flags.mode))
    return Result.fail("attach joins a session as it is, so it takes no --acp, --continue, --mode or --model.")
  const extra = words[MOST_WORDS[command] ?? 0]
  return extra === undefined
    ? Result.succeed({ command, flags, words })
    : Result.fail(`Unexpected argument ${JSON.stringify(extra)}.`)
}

/** Fails with what is wrong. */
export const parseInvocation = (args: ReadonlyArray<string>): Result.Result<Invocation, string> =>
  asMcp(args) ??
  Result.try({
    try: () => parse(args),
    catch: (error) =>
      messageOf(error).replace(/\. To specify a positional.*/s, ". If it is the prompt, put -- before it."),
  }).pipe(
    Result.flatMap((parsed) => {
      const fault = faultInFlags(parsed)
      return fault === undefined ? invocationOf(parsed) : Result.fail(fault)
    }),
  )
