/** Settings files: their text to values, with errors that name the line. */
import { Predicate, Result, Schema, SchemaIssue } from "effect"
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser"
import { lineAt } from "./files/line-ends.ts"
import { lenient } from "./lenient.ts"
import { maybe } from "./maybe.ts"
import { ProviderEntry } from "./model/provider.ts"
import { Effort } from "./session/options.ts"

const Strings = maybe(Schema.Array(Schema.String))

/** US dollars for a million tokens. */
const Price = Schema.Struct({
  input: Schema.Finite,
  output: Schema.Finite,
  cacheRead: Schema.Finite,
  cacheWrite: Schema.Finite,
})
export type Price = typeof Price.Type

/** An "always" answer, with the folder that its paths start from. */
export const SavedAnswer = Schema.Struct({
  verdict: Schema.Literals(["allow", "deny"]),
  rule: Schema.String,
  cwd: Schema.String,
})
export type SavedAnswer = typeof SavedAnswer.Type

const Servers = maybe(Schema.Record(Schema.String, Schema.Unknown))

/** VS Code calls the same thing `servers`. */
export const McpFile = Schema.Struct({ mcpServers: Servers, servers: Servers })

/** All that is read from Claude Code's settings. */
export const PermissionsFile = Schema.Struct({
  permissions: maybe(
    Schema.Struct({
      allow: Strings,
      ask: Strings,
      deny: Strings,
      additionalDirectories: Strings,
      defaultMode: maybe(Schema.String),
    }),
  ),
})

export const ProjectFile = Schema.Struct({
  ...McpFile.fields,
  ...PermissionsFile.fields,
  model: maybe(Schema.String),
  effort: maybe(Effort),
  shell: maybe(Schema.Literals(["builtin", "editor"])),
  /** Read only so that the user can be told that they are not used. */
  providers: lenient(Schema.Record(Schema.String, Schema.Struct({}))),
})

const ProviderEntries = Schema.Record(Schema.String, ProviderEntry).check(
  Schema.makeFilter((entries) => {
    const name = Object.keys(entries).find((key) => !/^\w[\w-]*$/.test(key))
    return name === undefined || `the name ${JSON.stringify(name)} may have only letters, digits, _ and -`
  }),
)

export const UserFile = Schema.Struct({
  ...ProjectFile.fields,
  credentials: maybe(Schema.Literals(["file", "keychain"])),
  prices: maybe(Schema.Record(Schema.String, Price)),
  providers: maybe(ProviderEntries),
  modelSilenceSeconds: maybe(Schema.Finite.check(Schema.isGreaterThan(0), Schema.isLessThanOrEqualTo(86_400))),
  cacheTtl: maybe(Schema.Literals(["5m", "1h"])),
})
export type SettingsFile = typeof UserFile.Type

/** The second of two equal keys would silently replace the first, and with it perhaps a deny rule. */
const repeatedKey = ({ type, children = [] }: Node): Node | undefined => {
  const seen = new Set<unknown>()
  for (const child of children) {
    const key = type === "object" ? child.children?.[0] : undefined
    if (key && key.value !== "//" && seen.has(key.value)) return key
    seen.add(key?.value)
    const inner = repeatedKey(child)
    if (inner) return inner
  }
  return undefined
}

/** Reads JSON with comments and trailing commas. An empty file is an empty object. */
export const parseConfig = <A>(schema: Schema.Decoder<A>, source: string): Result.Result<A, string> => {
  // Text pasted from a web page brings no-break spaces in its indentation.
  const text = source.replace(/\r(?!\n)/g, "\n").replace(/^[ \t\u00a0]+/gm, (indent) => " ".repeat(indent.length))
  const fail = (offset: number, why: string): Result.Result<never, string> =>
    Result.fail(`line ${lineAt(text, offset)}: ${why}`)
  const errors: Array<ParseError> = []
  const parsed = Result.try(() => parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true }))
  if (Result.isFailure(parsed)) return fail(0, "nested too deeply")
  const tree = parsed.success
  if (errors[0]) {
    return fail(
      errors[0].offset,
      printParseErrorCode(errors[0].error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase(),
    )
  }
  const repeated = tree && repeatedKey(tree)
  if (repeated) return fail(repeated.offset, `${JSON.stringify(repeated.value)} is given twice`)

  const decoded = Schema.decodeUnknownResult(schema)(tree ? getNodeValue(tree) : {})
  if (Result.isSuccess(decoded)) return Result.succeed(decoded.success)
  const [issue] = SchemaIssue.makeFormatterStandardSchemaV1()(decoded.failure.issue).issues
  const path = (issue?.path ?? []).filter((key) => Predicate.isString(key) || Predicate.isNumber(key))
  const offset = (tree && findNodeAtLocation(tree, path)?.offset) ?? 0
  return fail(offset, `${path.join(".") || "the file"}: ${issue?.message.replace(/ \| (null|undefined)/g, "")}`)
}

/** Expands `${NAME}` and `${NAME:-default}`, and reports each name that is unset and has no default. */
export const expandVariables = (
  text: string,
  env: Readonly<Record<string, string | undefined>>,
  onUnset: (name: string) => void,
): string =>
  text.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback: string | undefined) => {
    const value = Object.hasOwn(env, name) ? env[name] : undefined
    if (value === undefined && fallback === undefined) onUnset(name)
    return value || (fallback ?? "")
  })
