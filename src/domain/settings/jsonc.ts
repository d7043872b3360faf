/** JSON as people type it, to a value. An error names the line. */
import { Predicate, Result, Schema, SchemaIssue } from "effect"
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser"
import { lineAt } from "../files/line-ends.ts"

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

export interface Parsed<A> {
  readonly content: A
  /** With the keys that the schema does not know. */
  readonly raw: unknown
}

/** Reads JSON with comments and trailing commas. An empty file is an empty object. */
export const parseConfig = <A>(schema: Schema.Decoder<A>, source: string): Result.Result<Parsed<A>, string> => {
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

  const raw: unknown = tree ? getNodeValue(tree) : {}
  const decoded = Schema.decodeUnknownResult(schema)(raw)
  if (Result.isSuccess(decoded)) return Result.succeed({ content: decoded.success, raw })
  const [issue] = SchemaIssue.makeFormatterStandardSchemaV1()(decoded.failure.issue).issues
  const path = (issue?.path ?? []).filter((key) => Predicate.isString(key) || Predicate.isNumber(key))
  const offset = (tree && findNodeAtLocation(tree, path)?.offset) ?? 0
  return fail(offset, `${path.join(".") || "the file"}: ${issue?.message.replace(/ \| (null|undefined)/g, "")}`)
}
