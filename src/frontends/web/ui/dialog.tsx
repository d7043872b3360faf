/** Modal dialogs. Closing one gives the focus back to what opened it, so whatever should take the focus comes after. */
import type { ComponentChildren, RefObject, VNode } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { messageOf } from "../../../domain/text.ts"
import { Icon } from "./icon.tsx"

/** For a `dialog` that opens when first drawn. Going to another session closes it, since that may hide it on a phone. */
export const useModal = (): RefObject<HTMLDialogElement | null> => {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const close = (): void => dialog.current?.close()
    dialog.current?.showModal()
    addEventListener("hashchange", close)
    return () => removeEventListener("hashchange", close)
  }, [])
  return dialog
}

export const Problem = ({ text }: { readonly text: string | undefined }): VNode | null =>
  text ? (
    <p class="notice error" role="alert">
      {text}
    </p>
  ) : null

interface Props<Result> {
  readonly title: string
  readonly action: string
  readonly isDangerous?: boolean
  /** The dialog closes if this succeeds, and shows why if it does not. The signal says that the user has left. */
  readonly run: (left: AbortSignal) => Promise<Result>
  /** Runs once the dialog has closed on a success, and never after a Cancel. */
  readonly onDone?: (result: Result) => void
  readonly onClose: () => void
  readonly children: ComponentChildren
}

export const Dialog = <Result,>(props: Props<Result>): VNode => {
  const { title, action, isDangerous, run, onDone, onClose, children } = props
  const dialog = useModal()
  const [leaving] = useState(() => new AbortController())
  const [{ isBusy, problem }, setProgress] = useState<{ isBusy?: boolean; problem?: string }>({})
  const leave = (): void => leaving.abort()
  useLayoutEffect(() => leave, [])
  const close = (): void => {
    leave()
    dialog.current?.close()
  }
  const finish = (result: Result): void => {
    if (leaving.signal.aborted) return
    close()
    onDone?.(result)
  }
  const submit = (event: Event): void => {
    event.preventDefault()
    if (isBusy) return
    setProgress({ isBusy: true })
    run(leaving.signal).then(finish, (error) => setProgress({ problem: messageOf(error) }))
  }
  return (
    <dialog ref={dialog} aria-label={title} onCancel={leave} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        <Problem text={problem} />
        <div class="choices">
          <button type="button" class="button" onClick={close}>
            Cancel
          </button>
          <button class={`button ${isDangerous ? "danger" : "primary"}`} aria-disabled={isBusy}>
            {isBusy && <Icon name="spinner" />}
            {action}
          </button>
        </div>
      </form>
    </dialog>
  )
}
