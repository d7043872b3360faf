/**
 * What a command line may do, as far as its text tells. Whatever it may run or redirect to is either listed, or the
 * result says that something is hidden: nothing is passed over in silence, not even past the limit on work.
 */
import { Result } from "effect"
import { type AndOr, type Command, forEachChild, parse, type Redirect, type SyntaxNode } from "unbash"
import { MAX_JUDGED_CHARS } from "../limits.ts"
import { basename } from "../path.ts"
import type { Access, CommandLine } from "./analysis.ts"
import { conclude, noFindings } from "./findings.ts"
import { launchesOf, lessOptions } from "./launches.ts"
import { isMisreadHarmlessly, readsAlike } from "./old-bash.ts"
import { isInterpreter } from "./programs.ts"
import {
  dataIn,
  fileOf,
  inputOf,
  isLiteral,
  isParsed,
  isUnderstood,
  parsingCost,
  toArgument,
  toCommand,
} from "./syntax.ts"
import { destination, either, locate, type Paths } from "./targets.ts"
import { type Argument, programName, spell } from "./words.ts"

/** What a shell has that its subshells only copy. */
interface ShellState {
  folders: Paths
  /** Where the latest command left it, if that was a `cd` that succeeded. */
  arrived: Paths | undefined
  /** Something on the line supplies its standard input. */
  isFed: boolean
}

interface Position {
  readonly shell: ShellState
  /** The text that the nodes' offsets refer to. */
  readonly source: string
  readonly isDirect: boolean
  readonly isQuoted: boolean
  readonly pipeline: number | undefined
  readonly depth: number
}

/** In characters of the limit: what it costs to hold one of these against every rule. */
const COST = { invocation: 500, file: 4000 }
const MAX_DEPTH = 200

const DESCRIPTOR_FILES = /^\/dev\/(stdin|stdout|stderr|fd\/\d+)$/
const CHANGES_FOLDER = /^(cd|pushd|popd)$/
const STARTS_ELSEWHERE = /^(-[CDw]|-execdir|-okdir|--(chdir|cwd|dir|directory|prefix|workdir|workspace|filter)(=.*)?)$/s
const RENAMES_COMMANDS = /^(alias|enable|hash)$/
const REPEATS = new Set<SyntaxNode["type"]>(["For", "ArithmeticFor", "Select", "While", "Function"])
/** `$HOME/bin/tool` is `tool`, whatever the variable holds. */
const namesAFile = ({ value, isKnown }: Argument): boolean => isKnown || /\/[\w.+-]+$/.test(value)

const inSubshell = (at: Position, changes?: Partial<ShellState>): Position => ({
  ...at,
  shell: { ...at.shell, ...changes },
})

export const analyse = (line: string, cwd: string, home: string): CommandLine => {
  const found = noFindings()
  let budget = MAX_JUDGED_CHARS
  let pipelines = 0

  const afford = (cost: number, at: Position): boolean => {
    budget -= cost
    const isWithinLimits = budget >= 0 && at.depth <= MAX_DEPTH
    found.unparsed ||= !isWithinLimits
    return isWithinLimits
  }

  const open = (access: Access, target: Argument, at: Position): void => {
    const { paths, areAll } = locate(target, at.shell.folders, home)
    if (!areAll) found.hiddenAccess.add(access)
    found.looseTarget ||= at.isDirect && paths.length === 0
    if (!/^(\/|~|\$\{?HOME)/.test(target.value)) found.relativeAccess.add(access)
    if (afford(paths.length * COST.file, at))
      found.files.push(...paths.map((path) => ({ access, path, isDirect: at.isDirect })))
  }

  const read = (text: string, at: Position): void => {
    if (afford(parsingCost(text), at)) visit(parse(text), { ...at, source: text, isQuoted: false })
  }

  const invoke = (words: ReadonlyArray<Argument>, input: ReadonlyArray<Argument>, at: Position): void => {
    const [first, ...args] = words
    if (first === undefined) return
    const name = programName(first.value)
    found.hiddenCode ||= !namesAFile(first) || RENAMES_COMMANDS.test(name)
    found.interpreter ||= isInterpreter(name)
    if (first.value.includes("/")) found.executed.add(basename(first.value))
    for (const rest of lessOptions(args)) {
      const values = [name, ...rest.map(({ value }) => value)]
      const text = spell(values)
      if (!afford(text.length + COST.invocation, at)) return
      const unknown = rest.findIndex(({ isKnown }) => !isKnown)
      found.invocations.push({
        text,
        known: unknown < 0 ? undefined : spell(values.slice(0, unknown + 1)),
        pipeline: at.pipeline,
      })
    }

    const inner: Position = { ...at, isDirect: false, depth: at.depth + 1 }
    if (CHANGES_FOLDER.test(name)) {
      found.move = true
      at.shell.arrived = destination(name, args, at.shell.folders, home)
      at.shell.folders = either(at.shell.folders, at.shell.arrived)
    }
    if (name === "tee") {
      for (const file of args) if (!/^(-|\/dev\/)/.test(file.value)) open("Edit", file, inner)
    }
    const staysInShell = /^(eval|source|\.|command|builtin|time)$/.test(name)
    const moved = args.some(({ value }) => STARTS_ELSEWHERE.test(value))
    const child = staysInShell
      ? inner
      : inSubshell(inner, moved ? { folders: { ...at.shell.folders, areAll: false } } : {})
    const run = (text: Argument): void => {
      found.hiddenCode ||= !text.isKnown
      read(text.value, child)
    }
    for (const launch of launchesOf(first.value, args)) {
      if (!afford(args.length, at)) return
      if (launch._tag === "Command") invoke(launch.words, input, child)
      else if (launch._tag === "Script") run(launch.text)
      else if (launch._tag === "File") {
        found.hiddenCode ||= !namesAFile(launch.path)
        found.executed.add(basename(launch.path.value))
      } else if (input.length > 0) input.forEach(run)
      else found.hiddenCode ||= at.shell.isFed
    }
  }

  const visitRedirect = (node: Redirect, at: Position): void => {
    const file = fileOf(node)
    if (file === undefined) return
    if (DESCRIPTOR_FILES.test(file.value)) return void (found.reopening = true)
    const { value, isKnown } = toArgument(file)
    const isPlain = isLiteral(file) && !/^~[^/]/.test(file.text) && !/(^|\/)(?!\.\.?\/)[^/]+\/+\.\.(\/|$)/.test(value)
    found.looseTarget ||= at.isDirect && !isPlain
    // A process substitution is a pipe, and no file.
    if (/^[<>]\(/.test(file.text)) return
    const isQuoted = isKnown && /^[~$`]/.test(value) && !file.text.startsWith("~")
    open(node.operator === "<" ? "Read" : "Edit", { value: isQuoted ? `./${value}` : value, isKnown }, at)
  }

  const visitCommand = (node: Command, at: Position): void => {
    forEachChild(node, (child) => visit(child, at))
    const command = toCommand(node)
    if (command.words.length === 0 || !afford(command.source.length + COST.invocation, at)) return
    if (at.isDirect) found.commands.push(command)
    for (const text of new Set([command.source, command.spelled])) {
      found.invocations.push({ text, known: undefined, pipeline: at.pipeline })
    }
    invoke([...(node.name ? [node.name] : []), ...node.args].map(toArgument), inputOf(node), at)
    if (!CHANGES_FOLDER.test(node.name?.value ?? "")) at.shell.arrived = undefined
  }

  /** After `cd a &&` the shell is in `a`. After `cd a;` it may also be where it was. */
  const visitChain = ({ commands: links, operators }: AndOr, at: Position): void => {
    const firstOr = operators.includes("||") ? operators.indexOf("||") : operators.length
    let visited = at.shell.folders
    for (const [index, link] of links.entries()) {
      visit(link, at)
      visited = either(visited, at.shell.folders)
      if (index >= firstOr) at.shell.folders = visited
      else if (link.type === "Command") at.shell.folders = at.shell.arrived ?? at.shell.folders
    }
  }

  const checkOldBash = (text: string, end: number, at: Position): void => {
    if (text.startsWith("`") || readsAlike(text) || !afford(at.source.length, at)) return
    found.unparsed ||= !isMisreadHarmlessly(text, at.source.slice(end), at.isQuoted)
  }

  const visit = (node: SyntaxNode, outer: Position): void => {
    const at = { ...outer, depth: outer.depth + 1 }
    const isSubstitution = node.type === "CommandExpansion" || node.type === "ProcessSubstitution"
    // Each level of nesting is parsed when it is first looked at, and costs its whole text.
    if (!afford(isSubstitution || node.type.endsWith("Expansion") ? node.end - node.pos : 1, at)) return
    found.strangeSyntax ||= at.isDirect && !isUnderstood(node)
    found.repetition ||= REPEATS.has(node.type)
    found.hiddenCode ||= !isParsed(node) || node.type === "Transform" || node.type === "Coproc"
    found.unparsed ||= at.isDirect && !isParsed(node)
    const text = dataIn(node)
    if (text !== undefined) found.data.push(text)
    const visitChildren = (inside: Position): void => forEachChild(node, (child) => visit(child, inside))

    switch (node.type) {
      case "Script":
        return visitChildren({ ...at, source: node.source ?? at.source })
      case "Command":
        return visitCommand(node, at)
      case "AndOr":
        return visitChain(node, at)
      case "Pipeline": {
        if (node.commands.length < 2) return visitChildren(at)
        const inside = { ...at, pipeline: at.pipeline ?? pipelines++ }
        return node.commands.forEach((stage, index) =>
          visit(stage, inSubshell(inside, index > 0 ? { isFed: true } : {})),
        )
      }
      case "Redirected":
        for (const redirect of node.redirects) visit(redirect, at)
        return visit(node.command, at)
      case "Subshell":
        return visitChildren(inSubshell(at))
      case "CommandExpansion":
      case "ProcessSubstitution":
        checkOldBash(node.text, node.end, at)
        return visitChildren(inSubshell({ ...at, isQuoted: false }, node.text.startsWith(">") ? { isFed: true } : {}))
      case "DoubleQuoted":
        return visitChildren({ ...at, isQuoted: true })
      case "Redirect":
        at.shell.isFed ||= node.operator.startsWith("<")
        visitRedirect(node, at)
        return visitChildren(at)
      case "HereDoc":
      case "HereString":
      case "Function":
        at.shell.isFed = true
        return visitChildren(at)
      default:
        return visitChildren({ ...at, isQuoted: false })
    }
  }

  const shell: ShellState = { folders: { paths: [cwd], areAll: true }, arrived: undefined, isFed: false }
  const start: Position = { shell, source: line, isDirect: true, isQuoted: false, pipeline: undefined, depth: 0 }
  // The parser can run out of stack.
  if (Result.isFailure(Result.try(() => read(line, start)))) found.unparsed = true
  return conclude(line, found)
}
