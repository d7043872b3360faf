/** Commands that are known only to read, and what each may read. A command that is not listed counts as one that may write. */
import type { SimpleCommand } from "./analysis.ts"
import { hasOption, operandsOf } from "./options.ts"
import { FIND_ACTION } from "./programs.ts"

interface Reader {
  /** The short options, and the long ones, with which it writes, runs something, or follows links as it descends. */
  readonly short?: string
  readonly long?: string
  /** With these arguments it reads all that is below a folder. */
  readonly descends?: RegExp
  /** False where the place of an argument decides what it does. */
  readonly takesGlobs?: boolean
  readonly accepts?: (args: ReadonlyArray<string>) => boolean
}

const ALWAYS = /^/

const PLAIN = "cat head tail pwd echo true false stat basename dirname realpath readlink cut tr nl cmp comm cd"
const GREP: Reader = { short: "RS", long: "dereference-recursive", descends: /(^| )(-\w*[rd]|--(rec|dir))/ }

const READERS: ReadonlyMap<string, Reader> = new Map([
  ...PLAIN.split(" ").map((name): [string, Reader] => [name, {}]),
  ...["grep", "egrep", "fgrep"].map((name): [string, Reader] => [name, GREP]),
  ["ls", { short: "L", long: "dereference", descends: /(^| )(-\w*R|--rec)/ }],
  // `%n` sets a variable, such as PATH.
  ["printf", { accepts: ([format = ""]) => /^(?!-)([^%]|%[-\d.]*[%sd])*$/s.test(format), takesGlobs: false }],
  ["wc", { long: "files0-from" }],
  ["sort", { short: "oT", long: "output compress-program temporary-directory files0-from" }],
  ["uniq", { accepts: (args) => operandsOf(args).length < 2, takesGlobs: false }],
  ["rg", { short: "Lz", long: "follow pre search-zip hostname-bin", descends: ALWAYS }],
  ["du", { short: "LDH", long: "dereference-args files0-from", descends: ALWAYS }],
  ["tree", { short: "olRH", long: "fromfile", descends: ALWAYS }],
  [
    "sed",
    {
      accepts: ([flag, script = "", ...files]) =>
        flag === "-n" && /^[\d,$]+p$/.test(script) && !/(^| )-/.test(files.join(" ")),
    },
  ],
  [
    "find",
    {
      descends: ALWAYS,
      accepts: (args) => !args.some((arg) => FIND_ACTION.test(arg) || /^-([LH]|follow|files0-from)$/.test(arg)),
    },
  ],
])

const GIT_REFUSED =
  "output ext-diff textconv filters open-files-in-pager show-signature submodule ignore-submodules recurse-submodules remerge-diff diff-merges help"
const gitReader = (descends?: RegExp): Reader => ({ short: "O", long: GIT_REFUSED, descends })
const listing = (flags: RegExp): Reader => ({ accepts: (args) => args.every((arg) => flags.test(arg)) })
/** Any option of `git log` but these may show the text of files. */
const SHOWS_TEXT =
  /(^| )-(?!(\d+|n\d*|-|-(oneline|graph|all|decorate|stat|name-only|name-status|reverse|no-merges))( |$)|-(format|pretty|since|until|author|grep|date|max-count)\b)/

const GIT_READERS: ReadonlyMap<string, Reader> = new Map([
  ...["diff", "show", "grep", "blame", "cat-file"].map((name): [string, Reader] => [name, gitReader(ALWAYS)]),
  ...["ls-files", "ls-tree", "rev-parse", "rev-list", "merge-base", "show-ref", "shortlog", "describe"].map(
    (name): [string, Reader] => [name, gitReader()],
  ),
  ["log", gitReader(SHOWS_TEXT)],
  ["status", gitReader(/(^| )(-\w*v|--v)/)],
  ["branch", listing(/^(-[arv]+|--(all|remotes|verbose|list|show-current))$/)],
  ["tag", listing(/^(-l|--list)$/)],
  ["stash", { accepts: (args) => args.join() === "list" }],
])

const accepts = (reader: Reader | undefined, args: ReadonlyArray<string>): reader is Reader =>
  reader !== undefined && !hasOption(args, reader.short, reader.long) && (reader.accepts?.(args) ?? true)

export const gitOnlyReads = (subcommand: string, args: ReadonlyArray<string>): boolean =>
  accepts(GIT_READERS.get(subcommand), args)

export interface ReadingCommand {
  readonly program: string
  /** Every part of its arguments that could name a file. No program's options are known well enough to say which do. */
  readonly names: ReadonlyArray<string>
  /** The shell expands wildcards in some of them. */
  readonly hasGlobs: boolean
  readonly descends: boolean
  /** It may have been given no path, and then descends from the current folder. */
  readonly mayStartHere: boolean
}

/** A value may be attached to its option, as in `-fFILE` and `--file=FILE`, or follow a revision, as in `HEAD:FILE`. */
const namesIn = (arg: string): ReadonlyArray<string> => {
  const letters = /^-[a-zA-Z\d]{1,16}/.exec(arg)?.[0] ?? ""
  const attached = Array.from(letters.slice(1), (_, index) => arg.slice(index + 2))
  return [arg, ...attached, ...Array.from(arg.slice(0, 256).matchAll(/[=:]/g), ({ index }) => arg.slice(index + 1))]
}

/** An option that may take the next word as its value leaves it open which words are paths. */
const surelyHasPath = (program: string, args: ReadonlyArray<string>): boolean => {
  if (program === "find") return /^[^-(!]/.test(args[0] ?? "")
  const isSearch = /grep$|^rg$/.test(program)
  const takesNoValue = program === "rg" ? /^-[nilwFv]+$/ : /^-[rnilwFEHhsvcaR]+$/
  const arePlain = args.every((arg) => !arg.startsWith("-") || takesNoValue.test(arg) || /^--[\w-]+=/.test(arg))
  return arePlain && operandsOf(args).length > (isSearch ? 1 : 0)
}

/** Undefined for a command that may do more than read, or whose words are computed. */
export const readingOf = ({ words, own, known }: SimpleCommand): ReadingCommand | undefined => {
  if (words.length > own.length || own.some(({ isKnown }) => !isKnown)) return undefined
  const [program = "", ...rest] = words
  const [subcommand = "", ...gitArgs] = rest[0] === "--no-pager" ? rest.slice(1) : rest
  const [reader, args] = program === "git" ? [GIT_READERS.get(subcommand), gitArgs] : [READERS.get(program), rest]
  const hasGlobs = known !== undefined
  if (
    !accepts(reader, args) ||
    (hasGlobs && args.some((arg) => /^-.*[*?[]/.test(arg) && !/^--(in|ex)clude=/.test(arg)))
  )
    return undefined
  if (hasGlobs && reader.takesGlobs === false) return undefined
  const names =
    /^(echo|printf|tr)$/.test(program) && !hasGlobs
      ? []
      : args
          .filter((arg) => !(program === "cut" && /^-d.$/.test(arg)))
          .flatMap(namesIn)
          .filter(Boolean)
  const descends = reader.descends?.test(args.join(" ")) ?? false
  return {
    program,
    names,
    hasGlobs,
    descends,
    mayStartHere: descends && program !== "git" && !surelyHasPath(program, args),
  }
}
