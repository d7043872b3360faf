import type { ComponentChildren, VNode } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { messageOf } from "../../../domain/text.ts"

interface Props {
  readonly title: string
  readonly action: string
  readonly isDangerous?: boolean
  /** The dialog closes if this succeeds, and shows why if it does not. */
  readonly run: () => Promise<void>
  readonly onClose: () => void
  readonly children: ComponentChildren
}

export const Dialog = ({ title, action, isDangerous, run, onClose, children }: Props): VNode => {
  const dialog = useRef<HTMLDialogElement>(null)
  const [{ isBusy, problem }, setProgress] = useState<{ isBusy?: boolean; problem?: string }>({})
  useLayoutEffect(() => dialog.current?.showModal(), [])
  const close = (): void => dialog.current?.close()
  const submit = (event: Event): void => {
    event.preventDefault()
    if (isBusy) return
    setProgress({ isBusy: true })
    run().then(close, (error) => setProgress({ problem: messageOf(error) }))
  }
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        {problem && (
          <p class="notice error" role="alert">
            {problem}
          </p>
        )}
        <div class="choices">
          <button type="button" class="button" onClick={close}>
            Cancel
          </button>
          <button class={`button ${isDangerous ? "danger" : "primary"}`} aria-disabled={isBusy}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  )
}
