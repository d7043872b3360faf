/** Which shell syntax is understood. Whatever is not listed, such as what a later parser adds, is not. */
import type { Command, CommandArgument, Redirect, SyntaxNode, Word, WordPart } from "unbash"
import type { SimpleCommand } from "./analysis.ts"
import { type Argument, spell } from "./words.ts"

const PLAIN_TEXT = new Set<SyntaxNode["type"]>(["Literal", "SingleQuoted", "AnsiCQuoted"])
const UNDERSTOOD = new Set<SyntaxNode["type"]>([
  ...PLAIN_TEXT,
  "DoubleQuoted",
  "Statement",
  "CompoundList",
  "AndOr",
  "Pipeline",
  "Negation",
  "Time",
  "Subshell",
  "BraceGroup",
  "Redirected",
  "Glob",
  "BraceExpansion",
  "SimpleExpansion",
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

/** The parts of a word, with those inside double quotes in their place. */
export const partsOf = (word: Word): ReadonlyArray<WordPart> =>
  (word.parts ?? []).flatMap((part): ReadonlyArray<WordPart> => (part.type === "DoubleQuoted" ? part.parts : [part]))

export const isLiteral = (item: CommandArgument): boolean => {
  const word = item.type === "Word" ? item : item.value
  return word.type === "Word" && partsOf(word).every(({ type }) => PLAIN_TEXT.has(type))
}

/** A glob counts as known: it stands for files, and not for code. */
export const toArgument = (item: CommandArgument): Argument =>
  item.type === "Word"
    ? { value: item.value, isKnown: partsOf(item).every(({ type }) => PLAIN_TEXT.has(type) || type === "Glob") }
    : { value: item.text, isKnown: isLiteral(item) }

export const toCommand = (node: Command): SimpleCommand => {
  const prefixes = node.prefix.filter((item) => item.type === "Assignment").map(({ text }) => text)
  const own = [...(node.name ? [node.name] : []), ...node.args]
  const values = own.map((item) => toArgument(item).value)
  const firstExpanded = own.findIndex((item) => !isLiteral(item))
  return {
    source: [...prefixes, ...own.map(({ text }) => text)].join(" "),
    words: [...prefixes, ...values],
    own: own.map(toArgument),
    spelled: spell([...prefixes, ...values]),
    known: firstExpanded < 0 ? undefined : spell(values.slice(0, firstExpanded)),
  }
}

const hidesItsEffect = ({ name, args }: Command): boolean => {
  if (name === undefined) return false
  if (!isLiteral(name) || REDEFINES.test(name.value)) return true
  // Only the first argument of `printf` can be `-v`.
  const options = name.value === "printf" ? args.slice(0, 1) : args
  return (
    NAMES_A_VARIABLE.test(name.value) &&
    options.some((arg) => arg.type !== "Word" || !isLiteral(arg) || /^-\w*[vpR]/.test(arg.value))
  )
}

/** Whether the parser read all of the node's own text. */
export const isParsed = (node: SyntaxNode): boolean => {
  if (node.type === "Script") return !node.errors?.length
  return (node.type !== "CommandExpansion" && node.type !== "ProcessSubstitution") || node.script !== undefined
}

export const isUnderstood = (node: SyntaxNode): boolean => {
  switch (node.type) {
    case "Script":
    case "CommandExpansion":
    case "ProcessSubstitution":
      return isParsed(node)
    case "Command":
      return !hidesItsEffect(node)
    case "ParameterExpansion":
      return !node.operation && !node.index && !node.prefix
    case "Word":
      // Before a redirection, bash reads `{name[index]}` as a variable, and evaluates the index whatever its quotes.
      return !/^\{\w+(\[.*\])?\}$/s.test(node.text.replaceAll("\\\n", ""))
    case "Assignment":
      return node.index === undefined
    default:
      return UNDERSTOOD.has(node.type)
  }
}

/** The text that a node holds as data, if it is a leaf. */
export const dataIn = (node: SyntaxNode): string | undefined => {
  if (node.type === "Literal" || node.type === "SingleQuoted" || node.type === "AnsiCQuoted") return node.value
  if (node.type === "Word" && !node.parts) return node.value
  return node.type === "HereDocBody" && !node.parts ? node.text : undefined
}

/** What a command's own here-documents and here-strings give it to read. */
export const inputOf = ({ redirects }: Command): ReadonlyArray<Argument> =>
  redirects.flatMap((redirect) => {
    if (redirect.type === "HereString") return redirect.target ? [toArgument(redirect.target)] : []
    if (redirect.type !== "HereDoc") return []
    const { parts, text } = redirect.body
    const value = parts?.map((part) => (part.type === "Literal" ? part.value : part.text)).join("") ?? text
    return [{ value, isKnown: parts?.every(({ type }) => type === "Literal") ?? true }]
  })

/** The file that a redirection opens. */
export const fileOf = ({ operator, target }: Redirect): Word | undefined =>
  target && (target.value === "/dev/null" || (/^[<>]&$/.test(operator) && /^(\d+-?|-)$/.test(target.value)))
    ? undefined
    : target

const PARSER_MAX_NESTING = 256
const RESCANS_A_CHAR = 8
const PAIRS_A_CHAR = 100

/**
 * The most that parsing a text can cost, in characters read. The parser scans what follows a substitution again for
 * each level of nesting, and compares here-documents in pairs. The two ratios are measured.
 */
export const parsingCost = (text: string): number => {
  const starts = Array.from(text.matchAll(/[$<>]\(/g), ({ index }) => index).slice(0, PARSER_MAX_NESTING)
  const rescanned = starts.reduce((sum, start) => sum + text.length - start, 0)
  return text.length + rescanned / RESCANS_A_CHAR + text.split("<<").length ** 2 / PAIRS_A_CHAR
}
