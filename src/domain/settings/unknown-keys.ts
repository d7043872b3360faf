/** The keys of a value that its schema does not know, each with the known key that it may be a slip for. */
import { Predicate, SchemaAST } from "effect"

export interface UnknownKey {
  /** With dots, from the top. */
  readonly path: string
  readonly value: unknown
  readonly nearest: string | undefined
}

const plain = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, "")

/** Whether at most `slips` characters added, dropped, changed or swapped make one text the other. */
const isWithin = (slips: number, a: string, b: string): boolean => {
  if (a === b) return true
  if (a[0] === b[0]) return isWithin(slips, a.slice(1), b.slice(1))
  if (slips === 0) return false
  const rest = (fromA: number, fromB: number): boolean => isWithin(slips - 1, a.slice(fromA), b.slice(fromB))
  return rest(1, 0) || rest(0, 1) || rest(1, 1) || (a[0] === b[1] && a[1] === b[0] && rest(2, 2))
}

/** A short key is two slips away from too many words. */
export const nearestKey = (key: string, known: ReadonlyArray<string>): string | undefined =>
  (key.length > 5 ? [0, 1, 2] : [0, 1])
    .flatMap((slips) => known.filter((name) => isWithin(slips, plain(key), plain(name))))
    .at(0)

/** JSON has no comments, so people write them as keys. */
const isComment = (key: string): boolean => /^(\/\/|[#_$]|comments?$)/i.test(key)

export const unknownKeys = (ast: SchemaAST.AST, value: unknown, prefix = ""): ReadonlyArray<UnknownKey> => {
  if (!Predicate.isObject(value)) return []
  if (SchemaAST.isUnion(ast)) return ast.types.flatMap((member) => unknownKeys(member, value, prefix))
  if (!SchemaAST.isObjects(ast)) return []
  const known = ast.propertySignatures.map(({ name }) => String(name))
  return Object.entries(value).flatMap(([key, inner]) => {
    const field = ast.propertySignatures[known.indexOf(key)] ?? ast.indexSignatures[0]
    if (field) return unknownKeys(field.type, inner, `${prefix}${key}.`)
    return isComment(key) ? [] : [{ path: prefix + key, value: inner, nearest: nearestKey(key, known) }]
  })
}
