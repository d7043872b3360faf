/** The pattern in a `bash(…)` rule. To grant, it must fit a command as typed. To restrict, it may fit anything that runs. */
import type { Invocation, SimpleCommand } from "../shell/analysis.ts"
import { FIND_ACTION } from "../shell/programs.ts"
import { programName, tokensOf } from "../shell/words.ts"
import { fits, type Wildcard, wildcard } from "./wildcard.ts"

/** All that a line may run. */
export interface Commands {
  readonly line: string
  /** In the order of the line. */
  readonly invocations: ReadonlyArray<Invocation>
  readonly hidesCode: boolean
  /** Every word that the line names, in lower case. */
  readonly named: () => ReadonlySet<string>
}

type Forms = ReadonlyArray<Wildcard>

export interface CommandPattern {
  readonly text: string
  /** The line that it spells, if it has no wildcard. */
  readonly exact: string | undefined
  /** The text before its first wildcard. */
  readonly head: string
  readonly forms: Forms
  /** The same, and with the program's name in lower case. */
  readonly looseForms: Forms
  /** Where it spells several commands, each one's forms. */
  readonly stages: ReadonlyArray<Forms>
  readonly tokens: ReadonlyArray<Wildcard>
}

const ASSIGNMENT = /^\w+(\[|\+?=)/
const OPERATOR = /\|&|\|\||&&|[|;\n]/

/** `npm test *` and `npm test:*` both cover a bare `npm test`; the second also covers `npm test:unit`. */
const formsOf = (pattern: string): Forms => {
  const prefix = /[ :]\*$/.test(pattern) ? pattern.slice(0, -2) : undefined
  return [...new Set([pattern, ...(prefix === undefined ? [] : [prefix, `${prefix} *`])])].map(wildcard)
}

const looseFormsOf = (pattern: string): Forms =>
  [...new Set([pattern, pattern.replace(/^\S+/, (name) => name.toLowerCase())])].flatMap(formsOf)

const fitsAny = (forms: Forms, text: string): boolean => forms.some((form) => fits(form, text))

export const commandPattern = (text: string): CommandPattern => {
  const [head = "", ...rest] = wildcard(text)
  const stages = text.split(OPERATOR).flatMap((stage) => stage.trim() || [])
  return {
    text,
    exact: rest.length === 0 ? head : undefined,
    head,
    forms: formsOf(text),
    looseForms: looseFormsOf(text),
    // The `sh` of `curl * | sh` is also `sh -s`.
    stages: stages.length < 2 ? [] : stages.map((stage) => looseFormsOf(stage.includes("*") ? stage : `${stage} *`)),
    tokens: [...new Set(tokensOf(text))].map(wildcard).toSorted((a, b) => a.length - b.length),
  }
}

/** The actions that a `find` has, or could have once the shell has expanded it. */
const findActions = ({ source, words, known }: SimpleCommand): ReadonlyArray<string> => {
  if (programName(words.find((word) => !ASSIGNMENT.test(word)) ?? "") !== "find") return []
  const expanded = known === undefined ? [] : tokensOf(source).map((token) => token.replace(/^-?/, "-"))
  return [...words, ...expanded].filter((word) => FIND_ACTION.test(word))
}

export const grantsCommand = ({ text, forms }: CommandPattern, command: SimpleCommand): boolean =>
  (fitsAny(forms, command.source) || fitsAny(forms, command.spelled)) &&
  // `npm*` must not cover `npm_x=1 rm f`.
  (!ASSIGNMENT.test(command.source) || ASSIGNMENT.test(text)) &&
  findActions(command).every((action) => text.includes(action))

/** Whether the command could turn into one that the pattern names, once the shell has expanded it. */
export const mayExpandInto = ({ head }: CommandPattern, { known }: SimpleCommand): boolean =>
  known !== undefined && head.startsWith(known)

const runsStages = ({ text, stages }: CommandPattern, invocations: ReadonlyArray<Invocation>): boolean => {
  const isPipeline = !/\|\||&&|[;\n]/.test(text)
  let next = 0
  let current: number | undefined
  for (const { text: command, pipeline } of invocations) {
    if (isPipeline && (pipeline === undefined || pipeline !== current)) next = 0
    current = pipeline
    if (fitsAny(stages[next] ?? [], command) && ++next === stages.length) return true
  }
  return false
}

/** Whether the line is seen to run what the pattern spells. */
export const runsCommand = (pattern: CommandPattern, { line, invocations }: Commands): boolean =>
  pattern.exact === line ||
  invocations.some(({ text }) => fitsAny(pattern.looseForms, text)) ||
  (/[|;&<>]/.test(pattern.text) && fitsAny(pattern.looseForms, line)) ||
  (pattern.stages.length > 0 && runsStages(pattern, invocations))

const isNamed = (token: Wildcard, named: ReadonlySet<string>): boolean => {
  if (token.length === 1) return named.has(token.join(""))
  for (const word of named) if (fits(token, word)) return true
  return false
}

/** Whether some part of the line cannot be judged, and the line names every word of the pattern. */
export const mayRunCommand = (
  { head, tokens }: CommandPattern,
  { hidesCode, invocations, named }: Commands,
): boolean => {
  const start = head.replace(/[ :]$/, "")
  const couldBecome = ({ known }: Invocation): boolean =>
    known !== undefined && (start.startsWith(known) ? /^( |$)/.test(start.slice(known.length)) : known.startsWith(head))
  return (hidesCode || invocations.some(couldBecome)) && tokens.every((token) => isNamed(token, named()))
}
