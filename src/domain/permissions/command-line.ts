/**
 * What a shell command line needs permission for. Syntax is judged against a list of what is understood, so
 * anything else, present or future, makes the line opaque and asks.
 */
import { forEachChild, parse, type Command as CommandNode, type Redirect, type SyntaxNode, type Word } from "unbash"
import { basename } from "../path.ts"
import { type SimpleCommand, isShell, isWrapper, spell } from "./rules.ts"

export interface CommandLine {
  readonly commands: ReadonlyArray<SimpleCommand>
  /** Files that it redirects from or into, as typed. */
  readonly files: ReadonlyArray<{ readonly access: "Read" | "Edit"; readonly path: string }>
  readonly opaque: boolean
}

const PLAIN_TEXT = new Set<SyntaxNode["type"]>(["Word", "Literal", "SingleQuoted", "DoubleQuoted", "AnsiCQuoted"])
const UNDERSTOOD = new Set<SyntaxNode["type"]>([
  ...PLAIN_TEXT,
  "Script",
  "Statement",
  "CompoundList",
  "AndOr",
  "Pipeline",
  "Negation",
  "Time",
  "Subshell",
  "BraceGroup",
  "Redirected",
  "Command",
  "Assignment",
  "Glob",
  "BraceExpansion",
  "SimpleExpansion",
  "CommandExpansion",
  "ProcessSubstitution",
  "Redirect",
  "FileDescriptor",
  "HereString",
  "HereDoc",
  "HereDocDelimiter",
  "HereDocBody",
])

/** Builtins that can change what a later command means, or that evaluate `name[$(…)]` in an argument. */
const REDEFINES =
  /^(alias|declare|enable|export|getopts|hash|let|local|mapfile|read|readarray|readonly|shopt|typeset|unset)$/
const NAMES_A_VARIABLE = /^(printf|test|\[|wait)$/
const DESCRIPTOR_FILES = /^\/dev\/(stdin|stdout|stderr|fd\/\d+)$/
const MAX_NESTING = 4
const MAX_VARIANTS = 32

function* descendants(root: SyntaxNode): Generator<SyntaxNode> {
  for (const stack = [root]; stack.length > 0;) {
    const node = stack.pop() ?? root
    yield node
    const children: Array<SyntaxNode> = []
    forEachChild(node, (child) => void children.push(child))
    for (const child of children.toReversed()) stack.push(child)
  }
}

const isLiteral = (word: SyntaxNode): boolean => [...descendants(word)].every(({ type }) => PLAIN_TEXT.has(type))

const isUnderstood = (node: SyntaxNode): boolean => {
  if (node.type === "ParameterExpansion") return !node.operation && !node.index && !node.prefix
  if (node.type === "Script") return !node.errors?.length
  if (node.type === "CommandExpansion" || node.type === "ProcessSubstitution") return node.script !== undefined
  // Before a redirection, bash reads `{name[index]}` as a variable, and evaluates the index whatever its quotes.
  if (node.type === "Word") return !/^\{\w+(\[.*\])?\}$/s.test(node.text.replaceAll("\\\n", ""))
  if (node.type === "Assignment") return node.index === undefined
  return UNDERSTOOD.has(node.type)
}

const commandVariants = (words: ReadonlyArray<string>, depth: number): ReadonlyArray<string> => {
  const [name = "", ...args] = words
  const own = [spell([basename(name), ...args])]
  const suffixes = args.slice(0, MAX_VARIANTS).map((_, index) => args.slice(index))
  if (isShell(name) || isWrapper(name)) {
    const scripts = depth < MAX_NESTING ? [args.join(" "), ...args.filter((arg) => /[\s;|&]/.test(arg))] : []
    const inner = scripts.slice(0, MAX_VARIANTS).flatMap((script) => analyse(script, depth + 1).commands)
    const wrapped = suffixes.map(([first = "", ...rest]) => spell([basename(first), ...rest]))
    return [...own, ...wrapped, ...inner.flatMap((command) => command.variants)]
  }
  // `git -C folder push` is still `git push`.
  return args[0]?.startsWith("-") ? [...own, ...suffixes.map((rest) => spell([basename(name), ...rest]))] : own
}

const toCommand = (node: CommandNode, depth: number): SimpleCommand => {
  const prefixes = node.prefix.filter((item) => item.type === "Assignment")
  const own = [...(node.name ? [node.name] : []), ...node.args]
  const values = own.map((item) => (item.type === "Word" ? item.value : item.text))
  const firstExpanded = own.findIndex((item) => !isLiteral(item))
  return {
    source: [...prefixes, ...own].map((item) => item.text).join(" "),
    words: [...prefixes.map((item) => item.text), ...values],
    known: firstExpanded < 0 ? undefined : spell(values.slice(0, firstExpanded)),
    variants: commandVariants(values, depth),
  }
}

const hidesItsEffect = ({ name, args }: CommandNode): boolean => {
  if (name === undefined) return false
  if (!isLiteral(name) || REDEFINES.test(name.value)) return true
  // Only the first argument of `printf` can be `-v`.
  const options = name.value === "printf" ? args.slice(0, 1) : args
  return (
    NAMES_A_VARIABLE.test(name.value) &&
    options.some((arg) => arg.type !== "Word" || !isLiteral(arg) || /^-\w*[vpR]/.test(arg.value))
  )
}

const fileOf = ({ operator, target }: Redirect): Word | undefined =>
  target && (target.value === "/dev/null" || (/^[<>]&$/.test(operator) && /^(\d+-?|-)$/.test(target.value)))
    ? undefined
    : target

export const analyse = (line: string, depth = 0): CommandLine => {
  const commands: Array<SimpleCommand> = []
  const files: Array<CommandLine["files"][number]> = []
  let opaque = false
  let reopens = false
  for (const node of descendants(parse(line))) {
    opaque ||= !isUnderstood(node)
    if (node.type === "Command") {
      opaque ||= hidesItsEffect(node)
      if (node.name || node.prefix.some((item) => item.type === "Assignment")) commands.push(toCommand(node, depth))
    }
    const file = node.type === "Redirect" ? fileOf(node) : undefined
    if (file && DESCRIPTOR_FILES.test(file.value)) reopens = true
    else if (node.type === "Redirect" && file) {
      // The kernel follows a link before `..`, and path arithmetic does not.
      opaque ||= !isLiteral(file) || /^~[^/]/.test(file.text) || /[^./][^/]*\/+\.\.(\/|$)/.test(file.value)
      const path = file.text.startsWith("~") ? file.value : file.value.replace(/^~/, "./~")
      files.push({ access: node.operator === "<" ? "Read" : "Edit", path })
    }
  }
  // On Linux `3<f >/dev/fd/3` opens f again, for writing.
  opaque ||= reopens && files.some(({ access }) => access === "Read")
  // After a change of folder, a relative path could lead anywhere.
  const moves = commands.some(({ variants }) => variants.some((variant) => /^(cd|pushd|popd)( |$)/.test(variant)))
  opaque ||= moves && files.some(({ path }) => !/^[/~]/.test(path))
  return { commands, files, opaque: opaque || commands.length + files.length === 0 }
}
