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
