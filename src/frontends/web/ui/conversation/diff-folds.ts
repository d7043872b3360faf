/** Which rows of a diff the page leaves out until asked. */
import type { DiffRow } from "../../../view/diff-rows.ts"

const LONG_REMOVAL_ROWS = 10
const KEPT_REMOVED_ROWS = 3

/** Rows that are left out until asked for. `from` is the index of the first. */
export interface FoldedRows {
  readonly kind: "folded"
  readonly from: number
  readonly size: number
}

/** Shortens each long removal that comes before an addition, so that new text is never screens away. */
export const withFolds = (
  rows: ReadonlyArray<DiffRow>,
  opened: ReadonlyArray<number>,
): ReadonlyArray<DiffRow | FoldedRows> => {
  const initials = rows.map(({ kind }) => kind[0]).join("")
  const lastAdded = initials.lastIndexOf("a")
  return [...initials.matchAll(/r+|[^r]+/g)].flatMap(({ index, 0: run }): ReadonlyArray<DiffRow | FoldedRows> => {
    const from = index + KEPT_REMOVED_ROWS
    return run[0] === "r" && run.length >= LONG_REMOVAL_ROWS && index < lastAdded && !opened.includes(from)
      ? [...rows.slice(index, from), { kind: "folded", from, size: run.length - KEPT_REMOVED_ROWS }]
      : rows.slice(index, index + run.length)
  })
}
