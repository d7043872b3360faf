/** A file in `.claude/rules`: instructions that its front matter's `paths` may tie to some files. */
import { Predicate, Result } from "effect"
import { pathPattern } from "../permissions/path-patterns.ts"
import { parseDocument } from "./front-matter.ts"

export interface RuleFile {
  /** With none, it is for the whole project. */
  readonly patterns: ReadonlyArray<string>
  readonly body: string
}

/** People leave patterns unquoted, though YAML gives `*`, `!` and `{` at their start a meaning. */
const withQuotes = (text: string): string =>
  text.replace(/^paths:.*(\n[ \t]*([-#].*)?$(?<!^---.*))*/m, (block) =>
    block
      .replace(/^(paths:[ \t]*)\[([^"'\n]*)\][ \t]*$/, (_, key: string, list: string) => key + JSON.stringify(list))
      .replace(
        /^(paths:[ \t]*|[ \t]*-[ \t]+)([*!{].*?|"[^"\n]*",.*?)(?:[ \t]+#.*)?$/gm,
        (_, start: string, pattern: string) => start + JSON.stringify(pattern),
      ),
  )

/** A comma inside braces belongs to its pattern. */
const split = (list: string): ReadonlyArray<string> =>
  (list.match(/(?:\{[^{}]*\}|[^,\n])+/g) ?? [])
    .map((pattern) => pattern.trim().replace(/^["']|["']$/g, ""))
    .filter(Boolean)

export const parseRuleFile = (text: string): Result.Result<RuleFile, string> =>
  Result.flatMap(parseDocument(text.replace(/^\s*---[^]*?\n---/, withQuotes)), ({ entries, body }) => {
    const entry = entries.find(({ key }) => key === "paths")
    const given = [entry?.value ?? []].flat()
    if (!given.every(Predicate.isString)) return Result.fail(`line ${entry?.line}, in paths, is not a list of patterns`)
    const patterns = given.flatMap(split)
    return Result.succeed({ patterns: patterns.every((pattern) => pattern === "**") ? [] : patterns, body })
  })

/** As in `.gitignore`, from `folder`: the last pattern that matches decides, and one with `!` takes the file out. */
export const coversFile = (patterns: ReadonlyArray<string>, folder: string): ((path: string) => boolean) => {
  const anchors = { bases: [folder], root: folder, home: folder, links: new Map<string, string>() }
  const tests = patterns.map((pattern) => ({
    includes: !pattern.startsWith("!"),
    matches: pathPattern(pattern.replace(/^!/, ""), anchors, "grants").matches,
  }))
  return (path) => tests.findLast(({ matches }) => matches(path))?.includes ?? false
}
