/** The switch for notifications, and what is wrong with them. */
import type { VNode } from "preact"
import { useCell } from "../../cell.ts"
import type { Notifications } from "../../notifications.ts"
import { Icon, IconButton } from "../icon.tsx"

interface Props {
  readonly notifications: Notifications
}

export const Bell = ({ notifications: { state, toggle } }: Props): VNode => {
  const { isOn } = useCell(state)
  return (
    <button
      type="button"
      class="icon-button bell"
      aria-label="Notifications"
      aria-pressed={isOn}
      title={isOn ? "Notifications are on" : "Turn notifications on"}
      onClick={toggle}
    >
      <Icon name="bell" />
    </button>
  )
}

export const BellProblem = ({ notifications: { state } }: Props): VNode | null => {
  const { problem } = useCell(state)
  return problem === undefined ? null : (
    <p class="banner bell-problem" role="alert">
      {problem}
      <IconButton icon="cross" label="Dismiss" onClick={() => state.set({ problem: undefined })} />
    </p>
  )
}
