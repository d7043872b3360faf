import type { VNode } from "preact"
import { useMemo, useState } from "preact/hooks"
import type { ToolContent } from "../../../acp/v1/wire.ts"
import { count } from "../../../domain/text.ts"
import { type DiffRow, diffRows } from "../diff-rows.ts"
import { Exact } from "./exact.tsx"

const FIRST_ROWS = 40
const MORE_ROWS = 1000
const SIGNS = { added: "+", removed: "−", same: "", gap: "⋯" }
const SPOKEN = { added: "Added: ", removed: "Removed: ", same: "", gap: "Unchanged lines" }

const Row = ({ kind, number, parts }: DiffRow): VNode => (
  <div class={`row ${kind}`}>
    <span class="number" aria-hidden>
      {number}
    </span>
    <span class="sign">
      <span aria-hidden>{SIGNS[kind]}</span>
      <span class="spoken">{SPOKEN[kind]}</span>
    </span>
    <code>{parts.map(({ text, changed }) => (changed ? <b>{<Exact text={text} />}</b> : <Exact text={text} />))}</code>
  </div>
)

interface Props {
  readonly diff: Extract<ToolContent, { type: "diff" }>
  readonly line: number | undefined
}

export const Diff = ({ diff: { oldText = "", newText, path }, line }: Props): VNode => {
  const rows = useMemo(() => diffRows(oldText, newText, line), [oldText, newText, line])
  const [shown, setShown] = useState(FIRST_ROWS)
  const digits = String(rows.at(-1)?.number ?? 0).length
  return (
    <div class="diff" role="group" aria-label={`Changes to ${path}`} style={{ "--digits": digits }}>
      {rows.slice(0, shown).map(Row)}
      {rows.length === 0 && <p class="more">No line changes.</p>}
      {rows.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + MORE_ROWS)}>
          Show {count(rows.length - shown, "more line")}
        </button>
      )}
    </div>
  )
}
