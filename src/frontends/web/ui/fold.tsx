/** Things that are left out until asked for. */
import type { ComponentChildren, VNode } from "preact"
import { useState } from "preact/hooks"
import { Icon } from "./icon.tsx"

interface Props {
  readonly class: string
  readonly summary: ComponentChildren
  /** Holds until the user chooses. */
  readonly open?: boolean
  /** Called only while open, so that what is folded costs nothing. */
  readonly children: () => ComponentChildren
}

export const Fold = ({ class: look, summary, open = false, children }: Props): VNode => {
  const [chosen, choose] = useState<boolean>()
  const isOpen = chosen ?? open
  return (
    <div class={`fold ${look}`}>
      <button type="button" class="summary" aria-expanded={isOpen} onClick={() => choose(!isOpen)}>
        {summary}
        <Icon name="chevron" />
      </button>
      {isOpen && <div class="folded">{children()}</div>}
    </div>
  )
}

/** Gives way to what it shows, and leaves the focus with its parent, which must be able to take it. */
export const More = ({
  onClick,
  children,
}: {
  readonly onClick: () => void
  readonly children: ComponentChildren
}): VNode => (
  <button
    type="button"
    class="more"
    aria-expanded={false}
    onClick={({ currentTarget }) => {
      currentTarget.parentElement?.focus({ preventScroll: true })
      onClick()
    }}
  >
    {children}
  </button>
)
