/** What a walk over a command line has come across, and what follows from all of it together. */
import { basename } from "../path.ts"
import type { Access, CommandLine, FileUse, Invocation, SimpleCommand } from "./analysis.ts"

export interface Findings {
  /** These four are as in `CommandLine`. */
  readonly commands: Array<SimpleCommand>
  readonly invocations: Array<Invocation>
  readonly files: Array<FileUse>
  readonly data: Array<string>
  /** How it opens files whose paths are not all known. */
  readonly hiddenAccess: Set<Access>
  /** How it opens files by relative paths. */
  readonly relativeAccess: Set<Access>
  /** The names of the files that it runs. */
  readonly executed: Set<string>
  /** The line's own shell meets syntax that is not understood. */
  strangeSyntax: boolean
  /** Part of it could not be parsed, or lies past the limit on work. */
  unparsed: boolean
  /** It runs something that its text does not spell. */
  hiddenCode: boolean
  /** The line's own shell redirects to something other than a plain path. */
  looseTarget: boolean
  /** It redirects to a descriptor by its path, such as `/dev/fd/3`. */
  reopening: boolean
  /** It changes its folder. */
  move: boolean
  /** It has a loop or a function. */
  repetition: boolean
  /** It runs another language's interpreter. */
  interpreter: boolean
}

export const noFindings = (): Findings => ({
  commands: [],
  invocations: [],
  files: [],
  data: [],
  hiddenAccess: new Set(),
  relativeAccess: new Set(),
  executed: new Set(),
  strangeSyntax: false,
  unparsed: false,
  hiddenCode: false,
  looseTarget: false,
  reopening: false,
  move: false,
  repetition: false,
  interpreter: false,
})

const ACCESSES: ReadonlyArray<Access> = ["Read", "Edit"]
/** How the usual languages start a command. */
const SPAWNS = /\b(system|popen|subprocess|child_process|spawn|spawnSync|execSync|shell_exec|qx)\b/i
/** Arithmetic and several builtins run a substitution that they find in a subscript, even a quoted one. */
const EVALUATED_SUBSCRIPT = /\w\[[^[\]]*(\$\(|`)/
const REDIRECTS: Readonly<Record<Access, RegExp>> = {
  Read: /(?<!<)<(?![<&=(])/,
  Edit: /(?<![-=])>(?![>=]|&\d| ?\/dev\/null)|\btee\b/,
}

export const conclude = (line: string, found: Findings): CommandLine => {
  const { commands, invocations, files, data, hiddenAccess, relativeAccess, executed } = found
  const direct = files.filter(({ isDirect }) => isDirect)
  const hidesCode =
    found.unparsed ||
    found.hiddenCode ||
    (found.interpreter && SPAWNS.test(line)) ||
    (found.strangeSyntax && [line, ...data].some((text) => EVALUATED_SUBSCRIPT.test(text))) ||
    files.some(({ access, path }) => access === "Edit" && executed.has(basename(path)))
  const hides = (access: Access): boolean =>
    hiddenAccess.has(access) ||
    // A loop or a function may open a file again after a later `cd`.
    (found.move && found.repetition && relativeAccess.has(access)) ||
    (hidesCode && (found.unparsed ? [line] : data).some((text) => REDIRECTS[access].test(text)))
  const opaque =
    found.unparsed ||
    found.strangeSyntax ||
    found.looseTarget ||
    // On Linux `3<f >/dev/fd/3` opens f again, for writing.
    (found.reopening && direct.some(({ access }) => access === "Read")) ||
    (found.move && relativeAccess.size > 0 && direct.length > 0) ||
    commands.length + direct.length === 0
  return { commands, opaque, invocations, hidesCode, files, hiddenAccess: ACCESSES.filter(hides), data }
}
