/** What a `git` command does to a repository. Only one that is listed here may write to it from the sandbox. */
import type { Invocation, SimpleCommand } from "./analysis.ts"
import { hasOption, operandsOf } from "./options.ts"
import { gitOnlyReads, readingOf } from "./reading-commands.ts"
import type { Argument } from "./words.ts"

/** `discards` loses work, rewrites history or publishes it. `other` is all that is not known, and all that can run a program. */
export type GitEffect = "reads" | "writes" | "discards" | "other"

type Args = ReadonlyArray<string>
/** Says whether a word names something in the working tree. */
type IsFile = (word: string) => boolean

const unless =
  (short: string, long: string) =>
  (args: Args): boolean =>
    !hasOption(args, short, long)

/** `hasOption` errs towards finding one, so what makes a command harmless must be spelled exactly, beside known others. */
const only =
  (needed: RegExp, others: RegExp) =>
  (args: Args): boolean => {
    const options = args
      .slice(0, args.includes("--") ? args.indexOf("--") : undefined)
      .filter((arg) => arg.startsWith("-"))
    return options.some((arg) => needed.test(arg)) && options.every((arg) => needed.test(arg) || others.test(arg))
  }

const FORCE = "force discard-changes"

/** Each says whether, with these arguments, nothing is lost. */
const WRITERS: ReadonlyMap<string, (args: Args, isFile: IsFile) => boolean> = new Map<
  string,
  (args: Args, isFile: IsFile) => boolean
>([
  ["add", () => true],
  ["apply", () => true],
  ...["merge", "cherry-pick", "revert", "am"].map((name) => [name, unless("", "abort skip")] as const),
  ["commit", unless("", "amend")],
  ["switch", unless("fC", `${FORCE} force-create`)],
  ["branch", unless("fDMC", FORCE)],
  ["tag", unless("fd", `${FORCE} delete`)],
  ["mv", unless("f", FORCE)],
  ["rm", unless("f", FORCE)],
  ["stash", (args) => !/^(drop|clear)$/.test(operandsOf(args)[0] ?? "")],
  ["restore", only(/^(-S|--staged)$/, /^(-q)$/)],
  ["clean", only(/^(-[dxXf]*n[dxXf]*|--dry-run)$/, /^(-[dxXf]+)$/)],
  [
    "fetch",
    (args) =>
      unless("fuP", `${FORCE} update-head-ok prune-tags refmap stdin`)(args) &&
      !/[+:]/.test(operandsOf(args).slice(1).join()),
  ],
  ["pull", (args) => unless("fr", `${FORCE} rebase refmap`)(args) && !/[+:]/.test(operandsOf(args).slice(1).join())],
  [
    "reset",
    (args, isFile) =>
      unless("", "hard merge keep")(args) &&
      (args.includes("--") ? args.at(-1) !== "--" : operandsOf(args).every((word) => word === "HEAD" || isFile(word))),
  ],
  [
    "checkout",
    (args, isFile) => {
      if (hasOption(args, "fBp", `${FORCE} patch ours theirs pathspec-from-file`) || args.includes("--")) return false
      const [first = "", ...more] = operandsOf(args)
      return (
        only(/^-q?b$/, /^(-q|-t|--(no-)?track)$/)(args) ||
        (more.length === 0 && !isFile(first) && !/^:|[*?[]/.test(first))
      )
    },
  ],
])

const DISCARDERS = /^(push|send-email|send-pack|rebase|filter-branch|filter-repo|gc|prune|update-ref|replace)$/
const RUNS_A_PROGRAM = "exec upload-pack receive-pack unsafe-paths build-fake-ancestor strategy"
/** These only read too, but not only the project. */
const QUERIES =
  /^(remote( -v| get-url \w+)?|config( --(local|global))?( --get| get)? [\w-]+\.[\w.-]+|config (-l|--list)|reflog( show)?( (-n ?)?-?\d+)?|check-ignore .*|for-each-ref.*|symbolic-ref( -q| --short)* HEAD|worktree list|stash show( -p| --stat)?|branch (--contains|--merged|--no-merged|--list)( \w[^ ]*)?|version)$/
/** These bring the working tree to another commit. */
const MOVERS = /^(switch|checkout|merge|pull|cherry-pick|revert|am|rebase|reset)$/

const effectOf = (subcommand: string, args: Args, isFile: IsFile): GitEffect => {
  if (gitOnlyReads(subcommand, args) || QUERIES.test([subcommand, ...args].join(" "))) return "reads"
  const isHarmless = WRITERS.get(subcommand)
  if (isHarmless) return isHarmless(args, isFile) ? "writes" : "discards"
  const [verb = ""] = operandsOf(args)
  const removes = /^(reflog|worktree|submodule)$/.test(subcommand) && /^(expire|delete|remove|deinit)$/.test(verb)
  return removes || /^(push|dcommit)$/.test(verb) || DISCARDERS.test(subcommand) ? "discards" : "other"
}

const HARMLESS_SETTING =
  /^(user\.(name|email)|commit\.gpgsign|core\.quotepath|color\.[\w.]+|advice\.\w+)=|^core\.editor=true$/i
const HARMLESS_VARIABLE = /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)|LANG|LC_\w+|TZ|HUSKY|SKIP|CI)=|^GIT_EDITOR=true$/

export interface GitCall {
  readonly effect: GitEffect
  /** Its `-C` options. */
  readonly folders: ReadonlyArray<string>
  /** It may change files all over the repository. */
  readonly movesTree: boolean
}

/** The operands to look for on disk: `git checkout x` discards work if `x` is a file, and not if it is a branch. */
export const wordsToLookUp = ({ words }: SimpleCommand): Args =>
  words.includes("git") && words.some((word) => word === "checkout" || word === "reset") ? operandsOf(words) : []

/** Undefined if the command is not `git`, by that very name. `isFile` gets the `-C` options and a word. */
export const gitCallOf = (
  { words, own, known }: SimpleCommand,
  isFile: (folders: Args, word: string) => boolean,
): GitCall | undefined => {
  if (own[0]?.value !== "git") return undefined
  const folders: Array<string> = []
  let isPlain = words.slice(0, -own.length).every((prefix) => HARMLESS_VARIABLE.test(prefix))
  let at = 1
  for (let option = own[at]?.value; option?.startsWith("-"); option = own[++at]?.value) {
    const value = option === "-C" || option === "-c" ? own[++at] : undefined
    if (option === "-C" && value?.isKnown) folders.push(value.value)
    else isPlain &&= option === "--no-pager" || (value?.isKnown === true && HARMLESS_SETTING.test(value.value))
  }
  const [subcommand, ...rest] = own.slice(at)
  const name = subcommand?.value ?? ""
  // A message is free text. Any other word that the shell fills in could be any option.
  const isMessage = (index: number): boolean =>
    /^(commit|tag|stash|merge)$/.test(name) &&
    (/^(-[aqnsv]*m|--message)$/.test(rest[index - 1]?.value ?? "") ||
      rest[index]?.value.startsWith("--message=") === true)
  const isComputed = ({ value, isKnown }: Argument, index: number): boolean =>
    !isMessage(index) && (!isKnown || (known !== undefined && /^([*?[][^.]*$|-.*[*?[])/.test(value)))
  const args = rest.map(({ value }) => value)
  const effect = effectOf(name, args, (word) => isFile(folders, word))
  const stays = /^(switch -c|checkout -b) \S+$|^reset\b/.test([name, ...args].join(" ")) && effect === "writes"
  const call = { folders, movesTree: MOVERS.test(name) && !stays }
  const runsProgram = hasOption(args, /^(rebase|merge|pull)$/.test(name) ? "xs" : "", RUNS_A_PROGRAM)
  if (!isPlain || runsProgram) return { ...call, effect: "other" }
  if (name === "add" || !rest.some(isComputed)) return { ...call, effect }
  return { ...call, effect: effect === "reads" || effect === "other" ? "other" : "discards" }
}

/** Whether a command may share a line with `git`, since it cannot write to the repository itself. */
export const isCompanion = (command: SimpleCommand): boolean =>
  /^(echo|sleep)$/.test(command.words[0] ?? "") || readingOf(command) !== undefined

/** What the line's `git` commands do, however it comes to run them. It goes by their text alone. */
export const gitEffectsIn = (invocations: ReadonlyArray<Invocation>, isFile: IsFile): ReadonlySet<GitEffect> =>
  new Set(
    invocations.flatMap(({ text }) => {
      const [name, subcommand = "", ...args] = text.startsWith("git ")
        ? text.replace(/"(\\.|[^"\\])*"|'[^']*'/g, "_").split(" ")
        : []
      if (!name) return []
      // An alias can stand for anything.
      return [/ -c "?'?alias\./i.test(text) ? "discards" : effectOf(subcommand, args, isFile)]
    }),
  )
