/** Markdown with YAML front matter, as people write commands and skills. */
import { Predicate, Result } from "effect"
import * as Yaml from "effect/encoding/Yaml"

export interface Document {
  /** The front matter's text fields. */
  readonly fields: ReadonlyMap<string, string>
  readonly body: string
}

/** Words that YAML would refuse or cut short. An unclosed quote or bracket is not among them: that is a mistake. */
const PROSE = [/^[^"'[{|>#].*(:(\s|$)|\s#\S)/, /^[`@*%]/, /^("[^"\\]*"|\[[^[\]]*\]|\{[^{}]*\})\s+[^\s#]/]

/** People write front matter as `key: words`, and paste it from pages with no-break spaces. */
const mended = (yaml: string): string =>
  yaml
    .replaceAll("\u00a0", " ")
    .replace(/^description:[ \t]+[^\s"'[{|>#].*(\n[ \t]+[^\s#].*)+/m, (lines) => lines.replace(/\n[ \t]+/g, " "))
    .replace(/^([\w-]+):[ \t]+(\S.*)$/gm, (line, key: string, value: string) =>
      PROSE.some((form) => form.test(value)) || (key === "argument-hint" && /^[[{]/.test(value))
        ? `${key}: ${JSON.stringify(value.trim())}`
        : line,
    )

/** `text` has LF line ends. Fails with what is wrong. */
export const parseDocument = (text: string): Result.Result<Document, string> => {
  if (!/^\s*---[^\S\n]*\n/.test(text)) return Result.succeed({ fields: new Map(), body: text.trim() })
  const [, yaml, body] = /^\s*---[^\S\n]*\n([^]*?)^---[^\S\n]*$([^]*)/my.exec(text) ?? []
  if (yaml === undefined || body === undefined) return Result.fail("its front matter has no closing ---")
  const parsed = Yaml.parse(mended(yaml))
  if (Result.isFailure(parsed)) return Result.fail(`its front matter is not YAML (${parsed.failure.message})`)
  const value = parsed.success ?? {}
  if (!Predicate.isObject(value)) return Result.fail("its front matter is not a list of keys and values")
  const fields = Object.entries(value).flatMap(([key, field]) =>
    Predicate.isString(field) || Predicate.isNumber(field) ? [[key, String(field).trim()] as const] : [],
  )
  return Result.succeed({ fields: new Map(fields), body: body.trim() })
}
