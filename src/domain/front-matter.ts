/** Markdown with YAML front matter, as people write commands and skills. */
import { Predicate, Result } from "effect"
import * as Yaml from "effect/encoding/Yaml"

export interface Document {
  /** The front matter's text fields. */
  readonly fields: ReadonlyMap<string, string>
  readonly body: string
}

const quoted = (key: string, value: string): string => `${key}: ${JSON.stringify(value.trim())}`

/** Two things that people write all the time are not YAML: a colon in a plain value, and a hint such as `[a] [b]`. */
const mended = (yaml: string): string =>
  yaml
    .replace(/^(argument-hint):[ \t]*(\[.*)$/gm, (_, key: string, value: string) => quoted(key, value))
    .replace(/^([\w-]+):[ \t]+([^\s"'[{|>].*:(?:\s.*)?|[`@*%].*)$/gm, (line, key: string, value: string) =>
      value.includes("\n") ? line : quoted(key, value),
    )

/** `text` has LF line ends. Fails with what is wrong. */
export const parseDocument = (text: string): Result.Result<Document, string> => {
  if (!/^\s*---[ \t]*\n/.test(text)) return Result.succeed({ fields: new Map(), body: text.trim() })
  const [, yaml, body] = /^\s*---[ \t]*\n([^]*?)^---[ \t]*$([^]*)/m.exec(text) ?? []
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
