/**
 * The text of a command or a skill, with its arguments put in. Shell lines and mentions are found in the file's own text
 * first, so no argument can make one.
 */
export type Part = { readonly _tag: "Text"; readonly text: string } | { readonly _tag: "Shell"; readonly line: string }

export interface Filled {
  readonly parts: ReadonlyArray<Part>
  /** For each `@word`, the paths that it may mean, the likeliest first. */
  readonly mentions: ReadonlyArray<ReadonlyArray<string>>
}

export interface Values {
  /** As typed. */
  readonly args: string
  readonly argumentNames: ReadonlyArray<string>
  readonly variables: ReadonlyMap<string, string>
}

/** A fenced block, an inline line, or a code span, in which a `!` is only text. */
const SHELL =
  /^[ \t]*(`{3,})![ \t]*\n?([^]*?)\1|(?<=^|[\s(*:="'])!`([^`\n]+(?:\n[^`\n]+)*)`(?!`)|(?<!`)(`{1,2})(?!`)[^\n]*?(?<!`)\4(?!`)/gm
/** `$1.50`, `$1,000`, `$2-5`, `$3/month` and `$5k` are prices. */
const PLACEHOLDER =
  /(\\)?\$(?:ARGUMENTS\[(\d+)\]|(\d+)(?![a-zA-Z\d]|[.,–-]\d|\/(?:M|mo|month|year|day|hr|hour|user)\b)|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?::-([^{}\n]*))?\})/g
/** What comes before a `$1` or a `$0` that belongs to a script. */
const IN_SCRIPT = /\b(?:[gm]?awk|perl|(?:ba|z)?sh -c)\b(?:[^'\n|]|-F ?'[^'\n]*')*'[^']*$/
const BEFORE_SCRIPT_NAME = /(?:\b(?:dirname|basename|realpath|readlink -f)|usage:) +"?$/i
const FENCE = /^[ \t]*(`{3,}|~{3,})(?![!`])[ \t]*([\w+#-]*).*\n([^]*?)^[ \t]*\1/gm
const NO_PROGRAM = /^(|bash|sh|zsh|shell|console|text|txt|md|markdown)$/i
const SHELL_SCRIPT = /^\s*(#!|(function +)?[\w-]+ *\(\) *\{|function +[\w-]+ *\{)/m
const MENTION = /(?<=^|[\s([*"'：，。、（])@(?:"([^"\n]+)"|((?:\\ |[^\s`]){1,1024}))/g
const WORD = /"((?:\\.|[^"\\])*)"(?!\S)|'([^']*)'(?!\S)|“([^”]*)”(?!\S)|((?:\\ |="[^"]*"|\S)+)/g

/** Quotes group words. An apostrophe, or a quote that is never closed, is a character like any other. */
const wordsOf = (args: string): ReadonlyArray<string> =>
  Array.from(
    args.matchAll(WORD),
    ([, double, single, curly, bare = ""]) =>
      double?.replace(/\\(["\\])/g, "$1") ?? single ?? curly ?? bare.replaceAll("\\ ", " ").replace(/="(.*)"/, "=$1"),
  )

const partsOf = (body: string): ReadonlyArray<Part> => {
  const parts: Array<Part> = []
  let end = 0
  for (const { 0: whole, 2: fenced, 3: inline, index } of body.matchAll(SHELL)) {
    const line = (fenced ?? inline)?.trim()
    if (!line) continue
    parts.push({ _tag: "Text", text: body.slice(end, index) }, { _tag: "Shell", line })
    end = index + whole.length
  }
  return [...parts, { _tag: "Text", text: body.slice(end) }]
}

export const hasBlanks = (body: string): boolean =>
  /\$\{?(ARGUMENTS|CLAUDE_SKILL_DIR)/.test(body) || partsOf(body).length > 1

const isScripts = (text: string, at: number, digits: string): boolean => {
  const before = text.slice(Math.max(0, at - 300), at)
  return IN_SCRIPT.test(before) || (digits === "0" && BEFORE_SCRIPT_NAME.test(before))
}

/** The text without the listings of programs, whose `$1` and `$0` are their own. */
const withoutPrograms = (body: string): string =>
  body.replace(FENCE, (block, _, language: string, code: string) =>
    NO_PROGRAM.test(language) && !SHELL_SCRIPT.test(code) ? block : "",
  )

/** The `N` of each `$N` that is meant as an argument. */
const numbersIn = (text: string): ReadonlyArray<string> =>
  [...text.matchAll(PLACEHOLDER)].flatMap(({ 1: escape, 3: digits, index }) =>
    digits && !escape && !isScripts(text, index, digits) ? [digits] : [],
  )

/** The quote that is open at the end of a piece of shell. A `$(` starts afresh. */
const openQuote = (shell: string): string | undefined => {
  const open: Array<string> = []
  for (const [token] of shell.matchAll(/\\[^']|\$\(|["')]/g)) {
    const top = open.at(-1)
    if (token === top || (token === ")" && top === "$(")) open.pop()
    else if (top !== "'" && (token === "$(" || (top !== '"' && /^["']$/.test(token)))) open.push(token)
  }
  return open.at(-1)
}

/** So that the shell takes a value as text, wherever in the line it stands. Unquoted, it may still be a glob. */
const forShell = (before: string, text: string, words: ReadonlyArray<string>): string => {
  const inSingle = (word: string): string => word.replaceAll("'", "'\\''")
  const [, quote, end, rest = ""] = /(?<!<)<<-? *(["']?)(\w+)\1.*\n(?![^]*<<)([^]*)$/.exec(before) ?? []
  if (end && !rest.split("\n").some((line) => line.trim() === end))
    return quote ? text : text.replace(/[$`\\]/g, "\\$&")
  const open = openQuote(before)
  if (open === "'") return inSingle(text)
  if (open === '"') return text.replace(/["$`\\]/g, "\\$&")
  return words.map((word) => (/^[\p{L}\p{N}_@%+=:,./~^*?-]+$/u.test(word) ? word : `'${inSingle(word)}'`)).join(" ")
}

const pathsIn = (word: string): ReadonlyArray<string> => {
  const path = word.replaceAll("\\ ", " ")
  const bare = path.replace(/(?<![\p{P}*])[\p{P}*]+$/u, "")
  const [first = ""] = path.split(/[\s,;:!?#)\]*"'。，、；：！？）]/, 1)
  return [...new Set([path, bare, first])].filter(Boolean)
}

/** A `$N` with no argument stays as it is. Arguments that have no place in the text follow it. */
export const fill = (body: string, { args, argumentNames, variables }: Values): Filled => {
  const words = wordsOf(args)
  const numbers = new Set(numbersIn(withoutPrograms(body)))
  const first = numbers.has("0") ? 0 : 1
  const unused = new Set(words.keys())
  const wordAt = (index: number): string | undefined => {
    unused.delete(index)
    return words[index]
  }

  const valueOf = ({
    2: indexed,
    3: digits,
    4: bare,
    5: braced,
    input,
    index,
  }: RegExpExecArray): string | undefined => {
    const name = bare ?? braced ?? ""
    if (indexed) return wordAt(Number(indexed)) ?? ""
    if (digits)
      return numbers.has(digits) && !isScripts(input, index, digits) ? wordAt(Number(digits) - first) : undefined
    if (name === "ARGUMENTS") {
      unused.clear()
      return args
    }
    return argumentNames.includes(name) ? (wordAt(argumentNames.indexOf(name)) ?? "") : variables.get(name)
  }

  const put = (text: string, isShell = false): string => {
    let filled = ""
    let end = 0
    for (const match of text.matchAll(PLACEHOLDER)) {
      const { 0: whole, 1: escape, 2: indexed, 3: digits, 4: bare, 5: braced, 6: fallback = "", index } = match
      const isAll = (bare ?? braced) === "ARGUMENTS"
      filled += text.slice(end, index)
      end = index + whole.length
      const value = escape ? undefined : valueOf(match)
      if (value === undefined) filled += escape && !isShell && (isAll || digits || indexed) ? whole.slice(1) : whole
      else if (value === "") filled += fallback
      else filled += isShell ? forShell(filled, value, isAll ? words : [value]) : value
    }
    return filled + text.slice(end)
  }

  const own = partsOf(body)
  const parts = own.map((part) =>
    part._tag === "Text" ? { ...part, text: put(part.text) } : { ...part, line: put(part.line, true) },
  )
  const label = unused.size < words.length ? "ARGUMENTS: " : ""
  const rest: ReadonlyArray<Part> = unused.size > 0 ? [{ _tag: "Text", text: `\n\n${label}${args}` }] : []
  const mentioned = own.flatMap((part) => (part._tag === "Text" ? [...part.text.matchAll(MENTION)] : []))
  return {
    parts: [...parts, ...rest],
    mentions: mentioned.map(([, quoted, word = ""]) => pathsIn(put(quoted ?? word).replace(/^@/, ""))),
  }
}
