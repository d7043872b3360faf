/** What can be done to a session as a whole: rename, fork and delete. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import type { Gateway } from "../../connection/gateway.ts"
import type { Navigation } from "../../navigation.ts"
import { Dialog, useModal } from "../dialog.tsx"
import { Icon, IconButton, type IconName } from "../icon.tsx"

interface Props {
  readonly id: string
  readonly cwd: string
  readonly title: string | undefined
  readonly gateway: Gateway
  readonly navigation: Navigation
}

type ActionProps = Props & { readonly onClose: () => void }

const Rename = ({ id, title = "", gateway, onClose }: ActionProps): VNode => {
  const [text, setText] = useState(title)
  const rename = (): Promise<object> => gateway.rpc().call("session/set_title", { sessionId: id, title: text })
  return (
    <Dialog title="Rename this session" action="Rename" run={rename} onClose={onClose}>
      <label>
        Title
        <input
          required
          autocomplete="off"
          value={text}
          onFocus={(event) => event.currentTarget.select()}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
    </Dialog>
  )
}

const Fork = ({ id, cwd, navigation, onClose }: ActionProps): VNode => (
  <Dialog
    title="Fork this session?"
    action="Fork"
    run={(left) => navigation.fork({ id, cwd }, left)}
    onDone={navigation.go}
    onClose={onClose}
  >
    <p>
      A new session goes on from the turns that have finished, and this one stays as it is. Both use the same files.
    </p>
  </Dialog>
)

const Delete = ({ id, gateway, onClose }: ActionProps): VNode => (
  <Dialog
    title="Delete this session?"
    action="Delete"
    isDangerous
    run={() => gateway.remove(id)}
    onDone={() => location.replace("#")}
    onClose={onClose}
  >
    <p>Its conversation is removed for good, and a running turn is stopped. The project's files stay as they are.</p>
  </Dialog>
)

interface Action {
  readonly label: string
  readonly icon: IconName
  readonly Confirm: (props: ActionProps) => VNode
}

const ACTIONS: ReadonlyArray<Action> = [
  { label: "Rename", icon: "pencil", Confirm: Rename },
  { label: "Fork", icon: "fork", Confirm: Fork },
  { label: "Delete", icon: "trash", Confirm: Delete },
]

const Menu = ({ onClose }: { readonly onClose: (chosen: Action | undefined) => void }): VNode => {
  const dialog = useModal()
  return (
    <dialog
      ref={dialog}
      class="session-menu"
      aria-label="Session menu"
      // A tap beside the menu lands on the dialog itself.
      onClick={({ target, currentTarget }) => target === currentTarget && currentTarget.close()}
      onClose={({ currentTarget }) => onClose(ACTIONS.find(({ label }) => label === currentTarget.returnValue))}
    >
      {ACTIONS.map(({ label, icon }) => (
        <button type="button" onClick={() => dialog.current?.close(label)}>
          <Icon name={icon} /> {label}
        </button>
      ))}
    </dialog>
  )
}

export const SessionMenu = (props: Props): VNode => {
  const [open, setOpen] = useState<"menu" | Action>()
  return (
    <div>
      <IconButton icon="more" label="Session menu" onClick={() => setOpen("menu")} />
      {open === "menu" ? (
        <Menu onClose={setOpen} />
      ) : (
        open && <open.Confirm {...props} onClose={() => setOpen(undefined)} />
      )}
    </div>
  )
}
