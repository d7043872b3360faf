/** Whether a call may run, must ask, or is refused. `docs/permissions.md` gives the order. */
import type { Verdict } from "../session/events.ts"
import type { Mode } from "../session/options.ts"
import { isDestructive } from "../shell/programs.ts"
import { rulesToRemember } from "./always.ts"
import { type Folders, guardOf, within } from "./guarded.ts"
import { covers, type FileNeed, mayCoverExpanded, type Need, type Rule, spellsLine, suspects } from "./rules.ts"

export type Rules = Readonly<Record<Verdict, ReadonlyArray<Rule>>>

export interface Policy extends Folders {
  readonly mode: Mode
  /** The prompt came from a process started with `--yes`. */
  readonly unattended: boolean
  /** Those that the user wrote, and "always reject" answers. */
  readonly rules: Rules
  /** "Always allow" answers. */
  readonly answers: ReadonlyArray<Rule>
}

export type Decision =
  | { readonly _tag: "Allow" }
  | { readonly _tag: "Deny"; readonly why: string }
  /** `always` holds the rules that an "always" answer remembers. It is absent when they would not stop the question. */
  | { readonly _tag: "Ask"; readonly always: ReadonlyArray<string> | undefined }

/** What a hook may say of a call's question. */
export type HookVerdict = "allow" | "ask"

export const asksNothing = ({ mode, unattended }: Policy): boolean => mode === "bypassPermissions" || unattended

const isCommand = (need: Need): boolean => need._tag === "Run" || need._tag === "Opaque" || need._tag === "Place"

/** An edit shows the file's text, so a file that may not be read may not be edited. */
const asRead = (need: Need): ReadonlyArray<Need> => {
  const read = (file: FileNeed): FileNeed => ({ ...file, _tag: "Read" })
  if (need._tag === "Edit") return [read(need)]
  if (need._tag !== "Line") return []
  const hiddenAccess = need.hiddenAccess.length > 0 ? (["Read"] as const) : []
  return [{ ...need, invocations: [], hidesCode: false, files: need.files.map(read), hiddenAccess }]
}

const denial = (needs: ReadonlyArray<Need>, { rules }: Policy): string | undefined => {
  if (rules.deny.length === 0) return undefined
  const all = needs.filter((need) => !isCommand(need)).flatMap((need) => [need, ...asRead(need)])
  const certain = rules.deny.find((rule) => all.some((need) => covers(rule, need, "restricts")))
  if (certain) return `the rule ${certain.source} denies it`
  const possible = rules.deny.find((rule) => all.some((need) => suspects(rule, need)))
  return (
    possible &&
    `part of this line cannot be judged from its text, and it names what the rule ${possible.source} denies. If it does no such thing, write it as plain commands with literal paths`
  )
}

const demandingRule = (needs: ReadonlyArray<Need>, { rules }: Policy): Rule | undefined => {
  const all = needs.filter((need) => !isCommand(need))
  return rules.ask.find((rule) => all.some((need) => covers(rule, need, "restricts") || suspects(rule, need)))
}

const isGranted = (need: Need, policy: Policy): boolean => {
  const { mode, rules, answers } = policy
  const grants = (rule: Rule): boolean => covers(rule, need, "grants")
  switch (need._tag) {
    case "Line":
      return true
    case "Place":
      return need.where === "reading" || (need.where === "sandbox" && mode === "auto")
    case "Read":
    case "Edit": {
      if (need._tag === "Read" && within(policy.readable, need.real)) return true
      const guard = guardOf(need, policy)?.toLowerCase()
      if (
        !guard &&
        (need._tag === "Read" || mode === "acceptEdits" || mode === "auto") &&
        within(policy.roots, need.real)
      )
        return true
      const namesGuard = ({ pattern = "" }: Rule): boolean =>
        !guard || pattern.toLowerCase().replaceAll("\\", "").split("/").includes(guard)
      return [rules.allow, answers].some((list) => list.some((rule) => grants(rule) && namesGuard(rule)))
    }
    case "Run":
    case "Opaque": {
      const command = need._tag === "Run" ? need.command : undefined
      const mayBeRestricted = (rule: Rule): boolean => command !== undefined && mayCoverExpanded(rule, command)
      if (rules.deny.some(mayBeRestricted) || rules.ask.some(mayBeRestricted)) return false
      if (rules.allow.some(grants)) return true
      const isForLineAlone = command !== undefined && isDestructive(command.words)
      return mode !== "plan" && answers.some((rule) => (isForLineAlone ? spellsLine(rule, need.line) : grants(rule)))
    }
    default:
      return (need._tag === "Use" && need.free) || rules.allow.some(grants) || answers.some(grants)
  }
}

/** A hook allows no more than a plain allow rule could, and nothing in `auto`, where the model can change the hook. */
const hookMayAllow = (need: Need, policy: Policy): boolean =>
  policy.mode !== "auto" &&
  need._tag !== "Place" &&
  !((need._tag === "Read" || need._tag === "Edit") && guardOf(need, policy))

/** A call is as restricted as the most restricted of its needs. A hook's `ask` counts as an ask rule. */
export const decide = (needs: ReadonlyArray<Need>, policy: Policy, hookSays?: HookVerdict): Decision => {
  const why = denial(needs, policy)
  if (why) return { _tag: "Deny", why }
  if (policy.mode === "plan") {
    if (needs.some(({ _tag }) => _tag === "Edit")) {
      return { _tag: "Deny", why: "plan mode allows no edits. Propose your plan first" }
    }
    if (needs.some((need) => isCommand(need) && !isGranted(need, policy))) return { _tag: "Ask", always: undefined }
  }
  if (asksNothing(policy)) return { _tag: "Allow" }
  if (hookSays === "ask" || demandingRule(needs, policy)) return { _tag: "Ask", always: undefined }
  const open = needs.filter((need) => !isGranted(need, policy) && !(hookSays && hookMayAllow(need, policy)))
  if (open.length === 0) return { _tag: "Allow" }
  return { _tag: "Ask", always: open.some(({ _tag }) => _tag === "Place") ? undefined : rulesToRemember(open, policy) }
}

/** Why the rules keep a file from being read where nobody can be asked, as for an import. */
export const whyWithheld = (need: FileNeed, policy: Policy): string | undefined => {
  const asking = asksNothing(policy) ? undefined : demandingRule([need], policy)
  return denial([need], policy) ?? (asking && `the rule ${asking.source} asks before it is read`)
}

/** Tests the files that a search of `root` finds. Whatever asks about `root` itself has been answered already. */
export const searchable = (root: FileNeed, policy: Policy): ((file: FileNeed) => boolean) => {
  const asks = asksNothing(policy) ? [] : policy.rules.ask.filter((rule) => !covers(rule, root, "restricts"))
  const hiding = [...policy.rules.deny, ...asks]
  const mayEnterOwn = asksNothing(policy) || guardOf(root, policy) !== undefined
  return (file) =>
    !hiding.some((rule) => covers(rule, file, "restricts")) &&
    (mayEnterOwn || guardOf(file, policy) === undefined || isGranted(file, policy))
}
