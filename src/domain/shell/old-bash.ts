/**
 * Bash 3.2, which macOS ships, finds the end of `$(…)` by counting quotes and parentheses, with no regard for a
 * here-document inside it. Where that end is not the parser's, text that was data may run.
 */

/** Bash 3.2 looks for the end twice, when it parses and when it expands, and may skip comments only once. */
const SKIPS_COMMENTS = [false, true]

const closerOf = (text: string, at: number, inside: string, skipsComments: boolean): string | undefined => {
  const char = text[at]
  const before = text[at - 1] ?? ""
  if (char === "`") return char
  if (inside === '"') return before === "$" ? { "(": ")", "{": "}", "[": "]" }[char ?? ""] : undefined
  if (char === "(" && inside === ")") return ")"
  if (char === "'") return before === "$" ? "$'" : char
  if (char === '"') return char
  return skipsComments && char === "#" && /[ \t\n(]/.test(before) && (before !== "(" || at === 2) ? "\n" : undefined
}

/** Where bash 3.2 ends the substitution that `text` starts with. Undefined is a syntax error, which runs nothing. */
const endOf = (text: string, skipsComments: boolean): number | undefined => {
  const open = [")"]
  for (let at = 2; at < text.length; at++) {
    const inside = open.at(-1) ?? ""
    if (text[at] === inside.at(-1)) open.pop()
    else if (inside === "'" || inside === "\n") continue
    else if (text[at] === "\\") at++
    else if (inside !== "`" && inside !== "$'") {
      const closer = closerOf(text, at, inside, skipsComments)
      if (closer) open.push(closer)
    }
    if (open.length === 0) return at + 1
  }
  return undefined
}

/** It also joins lines and decodes `$'…'` inside a here-document, either of which can make a line that ends it. */
const rewritesHereDocument = (substitution: string): boolean => {
  const start = substitution.indexOf("<<")
  return start >= 0 && /\\\n|\$'/.test(substitution.slice(start))
}

/** Whether bash 3.2 reads a substitution as later versions do. */
export const readsAlike = (substitution: string): boolean =>
  !rewritesHereDocument(substitution) &&
  SKIPS_COMMENTS.every((skips) => endOf(substitution, skips) === substitution.length)

/**
 * Whether one that it misreads still runs nothing more: it finds no end, or it ends early and leaves only plain text,
 * inside double quotes. `after` is the rest of the line.
 */
export const isMisreadHarmlessly = (substitution: string, after: string, isQuoted: boolean): boolean =>
  !rewritesHereDocument(substitution) &&
  SKIPS_COMMENTS.every((skips) => {
    const end = endOf(substitution + after, skips)
    return end === undefined || (isQuoted && end <= substitution.length && !/[`$"\\]/.test(substitution.slice(end)))
  })
