/** Whether a call may run, must ask, or is refused. `docs/permissions.md` gives the order. */
import { Glob } from "effect"
import { basename, dirname, isInside } from "../path.ts"
import type { Verdict } from "../session/events.ts"
import type { Mode } from "../session/options.ts"
import {
  type SimpleCommand,
  covers,
  exactly,
  isShell,
  isWrapper,
  mayExpandInto,
  type Need,
  type Rule,
  spell,
} from "./rules.ts"

export type Rules = Readonly<Record<Verdict, ReadonlyArray<Rule>>>

export interface Policy {
  readonly mode: Mode
  /** The prompt came from a process started with `--yes`. */
  readonly unattended: boolean
  readonly rules: Rules
  /** Links are resolved in all of these. */
  readonly roots: ReadonlyArray<string>
  /** Folders outside the roots that may be read without a question. */
  readonly readable: ReadonlyArray<string>
  /** The agent's own folders. */
  readonly own: ReadonlyArray<string>
}

export type Decision =
  | { readonly _tag: "Allow" }
  | { readonly _tag: "Deny"; readonly why: string }
  /** `always` holds the rules that an "always" answer remembers. It is absent when a rule demands the question. */
  | { readonly _tag: "Ask"; readonly always: ReadonlyArray<string> | undefined }

const ALLOW: Decision = { _tag: "Allow" }
const GUARDED = /(^|\/)(\.git|\.tandem|\.claude|\.mcp\.json)(\/|$)/i

const within = (folders: ReadonlyArray<string>, path: string): string | undefined =>
  folders.find((folder) => isInside(folder, path))

/** An edit that could make code run later, or loosen these very rules. */
const isGuarded = (need: Need, policy: Policy): boolean => {
  if (need._tag !== "Edit") return false
  const belowRoot = (path: string): string => path.slice(within(policy.roots, path)?.length ?? 0)
  return (
    [need.path, need.real].some((path) => GUARDED.test(belowRoot(path))) || within(policy.own, need.real) !== undefined
  )
}

const INTERPRETER =
  /^(node(js)?|deno|bun|tsx|ts-node|i?python|py(py)?|ruby|irb|perl|php|lua(jit)?|java|julia|R(script)?|tclsh|osascript|pwsh|powershell|[gmn]?awk|g?sed)[\d.]*$/
const HAS_SUBCOMMANDS =
  /^(git|gh|npm|pnpm|yarn|cargo|go|docker|kubectl|pip3?|uv|poetry|make|mvn|gradle|dotnet|brew|apt(-get)?)$/
const RUNS_ANOTHER = /^(run|run-script|exec|x|dlx)$/
const isSubcommand = (word = ""): boolean => /^[a-z][\w:-]*$/i.test(word)
const isOpenEnded = (word: string): boolean => isShell(word) || isWrapper(word) || INTERPRETER.test(basename(word))

/**
 * A command and its subcommand. Whatever could run arbitrary code is remembered only as the whole line, since
 * its program may come from a pipe or a here-document.
 */
const commandPattern = ({ source, words }: SimpleCommand, line: string): string => {
  const [name = "", second = "", third = ""] = words
  const prefix = (length: number): string => `${exactly(spell(words.slice(0, length)))} *`
  if (name.includes("=") || isOpenEnded(name) || (isSubcommand(second) && INTERPRETER.test(second)))
    return exactly(line)
  if (RUNS_ANOTHER.test(second)) return isSubcommand(third) && !isOpenEnded(third) ? prefix(3) : exactly(line)
  if (isSubcommand(second)) return prefix(2)
  return HAS_SUBCOMMANDS.test(basename(name)) ? exactly(source) : prefix(1)
}

/** The rule that "always" remembers for a need. */
const ruleFor = (need: Need, policy: Policy): string => {
  switch (need._tag) {
    case "Read":
    case "Edit": {
      const tool = need._tag.toLowerCase()
      const folder = within(policy.roots, need.real) ?? dirname(need.real)
      if (isGuarded(need, policy) || folder === "/") return `${tool}(/${Glob.escape(need.real)})`
      return folder === policy.roots[0] ? `${tool}(./**)` : `${tool}(/${Glob.escape(folder)}/**)`
    }
    case "Run":
      return `bash(${commandPattern(need.command, need.line)})`
    case "Opaque":
      return `bash(${exactly(need.line)})`
    case "Fetch":
      return `fetch(domain:${need.domain})`
    case "Use":
      return need.tool
  }
}

const isAllowed = (need: Need, policy: Policy): boolean => {
  const namesGuarded = ({ pattern = "" }: Rule): boolean => GUARDED.test(pattern) || pattern.includes("/tandem/")
  const rules = isGuarded(need, policy) ? policy.rules.allow.filter(namesGuarded) : policy.rules.allow
  if (
    need._tag === "Run" &&
    [...policy.rules.deny, ...policy.rules.ask].some((rule) => mayExpandInto(rule, need.command))
  ) {
    return false
  }
  return rules.some((rule) => covers(rule, need, "grants"))
}

const isFree = (need: Need, policy: Policy): boolean =>
  need._tag === "Use"
    ? need.free
    : need._tag === "Read" && within([...policy.roots, ...policy.readable], need.real) !== undefined

const decideOne = (need: Need, policy: Policy): Decision => {
  const { mode, rules } = policy
  const restricts = (rule: Rule): boolean => covers(rule, need, "restricts")
  const ask = (): Decision => ({ _tag: "Ask", always: rules.ask.some(restricts) ? undefined : [ruleFor(need, policy)] })

  // An edit shows the file's text, so a file that may not be read may not be edited.
  const hides = (rule: Rule): boolean => need._tag === "Edit" && covers(rule, { ...need, _tag: "Read" }, "restricts")
  const denial = rules.deny.find((rule) => restricts(rule) || hides(rule))
  if (denial) return { _tag: "Deny", why: `the rule ${denial.source} denies it` }
  if (mode === "plan") {
    if (need._tag === "Edit") return { _tag: "Deny", why: "plan mode allows no edits. Propose your plan first" }
    if ((need._tag === "Run" || need._tag === "Opaque") && !isAllowed(need, policy)) return ask()
  }
  if (mode === "bypassPermissions" || policy.unattended) return ALLOW
  if (rules.ask.some(restricts)) return ask()
  if (mode === "acceptEdits" && need._tag === "Edit" && within(policy.roots, need.real) && !isGuarded(need, policy)) {
    return ALLOW
  }
  return isFree(need, policy) || isAllowed(need, policy) ? ALLOW : ask()
}

/** A call is as restricted as the most restricted of its needs. */
export const decide = (needs: ReadonlyArray<Need>, policy: Policy): Decision => {
  const decisions = needs.map((need) => decideOne(need, policy))
  const denial = decisions.find((decision) => decision._tag === "Deny")
  const asks = decisions.filter((decision) => decision._tag === "Ask")
  if (denial || asks.length === 0) return denial ?? ALLOW
  const isDemanded = asks.some(({ always }) => always === undefined)
  return { _tag: "Ask", always: isDemanded ? undefined : [...new Set(asks.flatMap(({ always }) => always ?? []))] }
}
