/**
 * Markdown with front matter, as people write commands, skills and agents: YAML, but for `key: any words`, which YAML
 * would refuse or cut short. Each key is read by itself, so that a fault has a line.
 */
import { Predicate, Result } from "effect"
import * as Yaml from "effect/encoding/Yaml"

export interface Entry {
  readonly key: string
  readonly value: unknown
  /** In the file, from 1. */
  readonly line: number
}

export interface Document {
  readonly entries: ReadonlyArray<Entry>
  /** The entries that are text. */
  readonly fields: ReadonlyMap<string, string>
  readonly body: string
}

interface Source {
  readonly key: string
  readonly line: number
  /** All that follows the colon, up to the next key. */
  text: string
}

const KEY = /^["']?([\w-]+)["']?[ \t]*:(?!\/\/)(.*)$/
/** Their values are sentences, which may go on over unindented lines. */
const SENTENCES = /^(description|when[-_]to[-_]use)$/i
/** The labels in a description's example dialogues. */
const LABEL = /^(context|user|assistant|examples?|commentary)$/i
/** Words that YAML would refuse or cut short. An unclosed quote or bracket is not among them: that is a mistake. */
const PROSE = [/^[^"'[{|>#].*(:(\s|$)|\s#\S)/, /^[`@*%!&<]/, /^("[^"\\]*"|\[[^[\]]*\]|\{[^{}]*\})\s+[^\s#]/]

const isInExample = (text: string): boolean => text.lastIndexOf("<example>") > text.lastIndexOf("</example>")

const sourcesIn = (lines: ReadonlyArray<string>, firstLine: number): Result.Result<ReadonlyArray<Source>, string> => {
  const sources: Array<Source> = []
  const lastExampleEnd = lines.findLastIndex((line) => line.includes("</example>"))
  for (const [index, line] of lines.entries()) {
    const [, key, text = ""] = KEY.exec(line) ?? []
    const open = sources.at(-1)
    const goesOn =
      open && SENTENCES.test(open.key) && (LABEL.test(key ?? "") || (index <= lastExampleEnd && isInExample(open.text)))
    if (key && !goesOn) sources.push({ key, text, line: firstLine + index })
    else if (open) open.text += `\n${line}`
    else if (!/^\s*(#|$)/.test(line)) return Result.fail(`line ${firstLine + index} is not of the form "key: value"`)
  }
  return Result.succeed(sources)
}

const withoutComments = (text: string): string => text.replace(/^#.*$|[ \t]#([ \t].*)?$/gm, "").trim()

const valueOf = ({ key, text, line }: Source): Result.Result<unknown, string> => {
  const words = withoutComments(text)
  const isSentence = SENTENCES.test(key)
  if (isSentence && !/^["'[{|>]/.test(words)) return Result.succeed(words.replace(/\s*\n\s*/g, " "))
  const isProse = /^[ \t]*\S/.test(text) && PROSE.some((form) => form.test(words))
  if (isProse || (key === "argument-hint" && /^[[{]/.test(words))) return Result.succeed(words)
  const parsed = Yaml.parse(`value: ${text.replace(isSentence ? /\n(?=[^\s#])/g : /\n(?=\t)\t/g, "\n  ")}`)
  if (Result.isSuccess(parsed))
    return Result.succeed(Predicate.hasProperty(parsed.success, "value") ? parsed.success.value : null)
  // Quotes around words that have quotes or backslashes of their own.
  const [, , quoted] = /^(["'])([^]*)\1$/.exec(words) ?? []
  if (isSentence && quoted) return Result.succeed(quoted)
  if (isSentence && /^[|>]/.test(words)) return Result.succeed(words.replace(/^[|>][+-]?/, ""))
  const [, why, within = "1"] = /^([^]*?)(?: at line (\d+))?$/.exec(parsed.failure.message) ?? []
  return Result.fail(`line ${line + Number(within) - 1}, in ${key}, is not YAML (${why})`)
}

/** `text` has LF line ends. Fails with what is wrong, and on which line. */
export const parseDocument = (text: string): Result.Result<Document, string> => {
  const [opening] = /^\s*---[^\S\n]*\n/.exec(text) ?? []
  if (opening === undefined) return Result.succeed({ entries: [], fields: new Map(), body: text.trim() })
  const firstLine = opening.split("\n").length
  const [, yaml, body] = /([^]*?)^---[^\S\n]*$([^]*)/my.exec(text.slice(opening.length)) ?? []
  if (yaml === undefined || body === undefined)
    return Result.fail(`the front matter that starts on line ${firstLine - 1} has no closing ---`)
  // Text that was pasted from a page has no-break spaces, and may be indented as a whole.
  const lines = yaml.replaceAll("\u00a0", " ").split("\n")
  const margin = /^\s*/.exec(lines.find((line) => line.trim()) ?? "")?.[0] ?? ""
  const flush = lines.map((line) => (line.startsWith(margin) ? line.slice(margin.length) : line))
  return Result.gen(function* () {
    const entries: Array<Entry> = []
    for (const source of yield* sourcesIn(flush, firstLine))
      entries.push({ key: source.key, line: source.line, value: yield* valueOf(source) })
    const fields = entries.flatMap(({ key, value }) =>
      Predicate.isString(value) || Predicate.isNumber(value) ? [[key, String(value).trim()] as const] : [],
    )
    return { entries, fields: new Map(fields), body: body.trim() }
  })
}
