/** Permission rules: how they are written, and what each one covers. */
import { Glob } from "effect"
import { absolute, ancestors, basename, isInside, join, relative } from "../path.ts"

/** One simple command of a command line. */
export interface SimpleCommand {
  /** As it was typed, with its variable prefixes and without its redirections. */
  readonly source: string
  /** The same with quotes resolved. */
  readonly words: ReadonlyArray<string>
  /** Where the shell will expand something, the text before that: all that is known of the command. */
  readonly known: string | undefined
  /** What else it may run: itself less its prefixes, and whatever follows a wrapper such as `env`. */
  readonly variants: ReadonlyArray<string>
}

/** One thing that a call wants to do. `real` is `path` with its links resolved. */
export type Need =
  | { readonly _tag: "Read" | "Edit"; readonly path: string; readonly real: string }
  | { readonly _tag: "Run"; readonly command: SimpleCommand; readonly line: string }
  /** A command line whose effect cannot be told from its text. */
  | { readonly _tag: "Opaque"; readonly line: string }
  | { readonly _tag: "Fetch"; readonly domain: string }
  /** A tool by name. A `free` one needs no rule to allow it. */
  | { readonly _tag: "Use"; readonly tool: string; readonly free: boolean }

export interface Rule {
  readonly source: string
  readonly tool: string
  readonly pattern: string | undefined
  /** Where relative paths and `~` start. */
  readonly base: string
  readonly home: string
}

/** A rule that grants must be sure of its match; one that restricts need only suspect it. */
export type Reach = "grants" | "restricts"

const TAKES_PATTERN = ["bash", "read", "edit", "fetch"]
const OTHER_NAMES = new Map([
  ["write", "edit"],
  ["multiedit", "edit"],
  ["notebookedit", "edit"],
  ["notebookread", "read"],
  ["ls", "glob"],
  ["webfetch", "fetch"],
  ["todowrite", "plan"],
  ["exitplanmode", "propose"],
  ["askuserquestion", "ask"],
  ["agent", "task"],
  ["bashoutput", "job"],
  ["killshell", "job"],
])

/** The rule that `source` spells, or undefined when it is not one that could ever apply. */
export const parseRule = (source: string, base: string, home: string): Rule | undefined => {
  const [, name, inside] = /^([^()]+?)\s*(?:\((.*)\))?$/s.exec(source.trim()) ?? []
  if (name === undefined) return undefined
  const typed = name.toLowerCase().replace(/[^\w*-]/g, "_")
  const known = OTHER_NAMES.get(typed) ?? typed
  const pattern = inside === undefined || /^\s*\*?\s*$/.test(inside) ? undefined : inside.trim()
  const tool = pattern !== undefined && (known === "grep" || known === "glob") ? "read" : known
  if (pattern !== undefined && !TAKES_PATTERN.includes(tool)) return undefined
  if (pattern !== undefined && tool === "fetch" && !/^domain:\s*[^\s/]+$/i.test(pattern)) return undefined
  return { source, tool, pattern, base, home }
}

/** Whether the rule names one of `tools`, or one that could come from an MCP server. */
export const namesKnownTool = ({ tool }: Rule, tools: ReadonlyArray<string>): boolean =>
  tools.some((name) => name.toLowerCase() === tool) || tool.startsWith("mcp__") || tool.includes("*")

const literalParts = (pattern: string): ReadonlyArray<string> =>
  pattern.split(/(?<!\\)\*/).map((part) => part.replaceAll("\\*", "*"))

/** `*` stands for any text, and `\*` for a star. Time is linear in the text. */
const wildcard = (pattern: string, text: string): boolean => {
  const [first = "", ...middle] = literalParts(pattern)
  const last = middle.pop()
  if (last === undefined) return text === first
  if (!text.startsWith(first)) return false
  let at = first.length
  for (const part of middle) {
    const found = text.indexOf(part, at)
    if (found < 0) return false
    at = found + part.length
  }
  return text.length - last.length >= at && text.endsWith(last)
}

/** The pattern that matches `text` and nothing else. */
export const exactly = (text: string): string => text.replaceAll("*", "\\*")

/** Words as one line. A word with white space is quoted, so that it cannot pass for two. */
export const spell = (words: ReadonlyArray<string>): string =>
  words.map((word) => (/\s|^$/.test(word) ? JSON.stringify(word) : word)).join(" ")

/** `npm test *` and `npm test:*` both cover a bare `npm test`; the second also covers `npm test:unit`. */
const commandMatches = (pattern: string, text: string): boolean => {
  const prefix = /^(.*)[ :]\*$/s.exec(pattern)?.[1]
  return wildcard(pattern, text) || (prefix !== undefined && (wildcard(prefix, text) || wildcard(`${prefix} *`, text)))
}

/** Whether the command could turn into one that the rule names, once the shell has expanded it. */
export const mayExpandInto = ({ tool, pattern }: Rule, { known }: SimpleCommand): boolean =>
  tool === "bash" && known !== undefined && (literalParts(pattern ?? "")[0] ?? "").startsWith(known)

const globs = new Map<string, Glob.Glob>()
const globMatches = (pattern: string, path: string): boolean => {
  const glob = globs.get(pattern) ?? Glob.make(pattern, { dot: true })
  globs.set(pattern, glob)
  return Glob.match(glob, path)
}

/** Patterns read as in `.gitignore`. `/x` means both the disk's root and, as in Claude Code, the project's. */
const pathMatches = ({ base, home }: Rule, typed: string, path: string, reach: Reach): boolean => {
  // A file system may ignore case and how an accent is composed, so a restriction does.
  const fold = (text: string): string => (reach === "restricts" ? text.toLowerCase().normalize() : text)
  const pattern = typed.replace(/(?<=[^/])\/+(\*\*)?$/, "")
  const candidates = ancestors(path)
  if (!typed.replace(/\/$/, "").includes("/") && typed !== "." && typed !== "~") {
    const isBelow = isInside(base, path)
    if (!isBelow && reach === "grants") return false
    const names = isBelow ? relative(base, path) : path
    return names.split("/").some((name) => name !== "" && globMatches(fold(pattern), fold(name)))
  }
  const [from, at] = [Glob.escape(base), Glob.escape(home)]
  const rooted = [
    absolute(pattern, from, at),
    ...(/^\/(?!\/)/.test(pattern) ? [join(from, pattern)] : []),
    ...(reach === "restricts" && pattern.startsWith("**/") ? [`/${pattern}`] : []),
  ]
  return rooted.some((glob) => candidates.some((candidate) => globMatches(fold(glob), fold(candidate))))
}

const ASSIGNMENT = /^\w+(\[|\+?=)/

export const covers = (rule: Rule, need: Need, reach: Reach): boolean => {
  const { tool, pattern } = rule
  switch (need._tag) {
    case "Use": {
      const name = need.tool.toLowerCase()
      const namesServer = tool.startsWith("mcp__") && tool.split("__").length === 2
      return pattern === undefined && (wildcard(tool, name) || (namesServer && name.startsWith(`${tool}__`)))
    }
    case "Read":
    case "Edit": {
      if (tool !== need._tag.toLowerCase()) return false
      const paths = reach === "grants" || need.path === need.real ? [need.real] : [need.real, need.path]
      return pattern === undefined || paths.some((path) => pathMatches(rule, pattern, path, reach))
    }
    case "Run": {
      if (tool !== "bash") return false
      if (pattern === undefined || pattern === exactly(need.line)) return true
      const { source, words, variants } = need.command
      // `npm*` must not cover `npm_x=1 rm f`.
      if (reach === "grants" && ASSIGNMENT.test(source) && !ASSIGNMENT.test(pattern)) return false
      const spellings = [source, spell(words), ...(reach === "restricts" ? variants : [])]
      return spellings.some((text) => commandMatches(pattern, text))
    }
    case "Opaque":
      if (tool !== "bash") return false
      return (
        pattern === undefined ||
        pattern === exactly(need.line) ||
        (reach === "restricts" && commandMatches(pattern, need.line))
      )
    case "Fetch": {
      const domain = pattern?.replace(/^domain:\s*/i, "").toLowerCase() ?? "*"
      const isBelow = reach === "restricts" && need.domain.endsWith(`.${domain}`)
      return tool === "fetch" && (wildcard(domain, need.domain) || isBelow)
    }
  }
}

/** Programs that run whatever their arguments name. */
export const isWrapper = (word: string): boolean =>
  /^(env|sudo|doas|su|nice|ionice|nohup|setsid|stdbuf|timeout|time|watch|xargs|parallel|find|command|builtin|exec|chroot|flock|strace|busybox|npx|pnpx|bunx|uvx|ssh)$/.test(
    basename(word),
  )

/** Programs that run a command line given as text. */
export const isShell = (word: string): boolean =>
  /^((r?ba|z|d?a|m?k|fi|c|tc)?sh|nu|eval|trap|source|\.)$/.test(basename(word))
