/** A change to one file: its rows, and how many lines it adds and removes. */
import type { VNode } from "preact"
import { useMemo, useState } from "preact/hooks"
import { count } from "../../../../domain/text.ts"
import { type DiffRow, diffRows } from "../../../view/diff-rows.ts"
import type { Patch } from "../../../view/patch.ts"
import { More } from "../fold.tsx"
import { withFolds } from "./diff-folds.ts"
import { Exact } from "./exact.tsx"

const FIRST_ROWS = 40
const MORE_ROWS = 1000
const SIGNS = { added: "+", removed: "−", same: "", gap: "⋯" }
const SPOKEN = { added: "Added: ", removed: "Removed: ", same: "", gap: "Unchanged lines" }

export const Counts = ({ added, removed }: Pick<Patch, "added" | "removed">): VNode | null =>
  added + removed === 0 ? null : (
    <span class="counts" role="img" aria-label={`${count(added, "line")} added, ${removed} removed`}>
      {added > 0 && <ins>+{added}</ins>} {removed > 0 && <del>−{removed}</del>}
    </span>
  )

const Row = ({ kind, number, parts, isUnended }: DiffRow): VNode => (
  <div class={`row ${kind}`}>
    <span class="number" aria-hidden>
      {number}
    </span>
    <span class="sign">
      <span aria-hidden>{SIGNS[kind]}</span>
      <span class="spoken">{SPOKEN[kind]}</span>
    </span>
    <code>
      {parts.map(({ text, changed }) => (changed ? <b>{<Exact text={text} />}</b> : <Exact text={text} />))}
      {isUnended && kind !== "same" && <small class="unended">No newline at end of file</small>}
    </code>
  </div>
)

interface Props {
  readonly patch: Patch
  readonly name: string
  /** It was opened to be read, or is being approved, so it is not cut to a card's length. */
  readonly isWhole?: boolean
}

export const Diff = ({ patch, name, isWhole }: Props): VNode => {
  const all = useMemo(() => diffRows(patch), [patch])
  const [opened, setOpened] = useState<ReadonlyArray<number>>([])
  const rows = useMemo(() => withFolds(all, opened), [all, opened])
  const [shown, setShown] = useState(isWhole ? MORE_ROWS : FIRST_ROWS)
  const open = (from: number): void => {
    setOpened([...opened, from])
    setShown(shown + MORE_ROWS)
  }
  const style = { "--digits": String(patch.lastLine).length }
  return (
    <div class="diff" role="group" aria-label={`Changes to ${name}`} tabIndex={-1} style={style}>
      {patch.note && <p class="remark">{patch.note}</p>}
      {rows
        .slice(0, shown)
        .map((row) =>
          row.kind === "folded" ? (
            <More onClick={() => open(row.from)}>Show {count(row.size, "more removed line")}</More>
          ) : (
            Row(row)
          ),
        )}
      {rows.length > shown && (
        <More onClick={() => setShown(shown + MORE_ROWS)}>Show {count(rows.length - shown, "more line")}</More>
      )}
    </div>
  )
}
