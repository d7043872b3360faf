/** How far a session has got: its plan, and how much of the model's context it fills. */
import type { VNode } from "preact"
import type { View } from "../../../view/view.ts"
import { Fold } from "../fold.tsx"
import { Icon } from "../icon.tsx"

const MARKS = {
  pending: <Icon name="ring" label="To do" />,
  in_progress: <Icon name="chevron" label="In progress" />,
  completed: <Icon name="check" label="Done" />,
}

export const Plan = ({ entries }: { readonly entries: View["plan"] }): VNode => {
  const left = entries.filter(({ status }) => status !== "completed")
  const current = left.find(({ status }) => status === "in_progress") ?? left[0]
  const summary = (
    <>
      <Icon name="list" />
      <b>
        Plan {entries.length - left.length}/{entries.length}
      </b>
      <span class="title">{current?.content ?? "All done"}</span>
    </>
  )
  return (
    <Fold class="plan" summary={summary}>
      {() => (
        <ol>
          {entries.map(({ status, content }) => (
            <li class={status}>
              {MARKS[status]}
              {content}
            </li>
          ))}
        </ol>
      )}
    </Fold>
  )
}

export const Usage = ({ used, size, cost }: NonNullable<View["usage"]>): VNode => {
  const percent = Math.min(100, Math.round((100 * used) / size))
  const spent = cost && `$${cost.amount.toFixed(2)}`
  const detail = `${used.toLocaleString()} of ${size.toLocaleString()} tokens${spent ? `, ${spent} so far` : ""}`
  return (
    <span
      class="usage"
      role="meter"
      aria-label="Context used"
      aria-valuenow={percent}
      aria-valuetext={detail}
      title={detail}
    >
      <svg class="icon" viewBox="0 0 24 24" aria-hidden>
        <circle cx="12" cy="12" r="9" />
        <circle cx="12" cy="12" r="9" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
      {percent}%{spent && <span class="cost">· {spent}</span>}
    </span>
  )
}
