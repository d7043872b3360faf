/** Finding sessions by their words. Every word of a query must be somewhere in the title or in what was said. */
import { oneLine } from "../text.ts"

const EXCERPT_CHARS = 100
const LEAD_CHARS = 30

/** A word, whatever its case and however its accents are composed. */
export type Term = RegExp

const escaped = (word: string): string => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")

export const termsOf = (query: string): ReadonlyArray<Term> =>
  (query.match(/\S+/g) ?? []).map(
    (word) => new RegExp([...new Set([word.normalize("NFC"), word.normalize("NFD")])].map(escaped).join("|"), "iu"),
  )

export const missingFrom = (texts: ReadonlyArray<string>, terms: ReadonlyArray<Term>): ReadonlyArray<Term> =>
  terms.filter((term) => !texts.some((text) => term.test(text)))

/** One line around the first place that has the term. */
export const excerptOf = (texts: ReadonlyArray<string>, term: Term): string => {
  const text = texts.find((one) => term.test(one)) ?? ""
  const start = Math.max(0, text.search(term) - LEAD_CHARS)
  return (start > 0 ? "…" : "") + oneLine(text.slice(start).replace(/^[\udc00-\udfff]/, ""), EXCERPT_CHARS)
}
