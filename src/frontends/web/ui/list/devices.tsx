/** The browsers that are paired with the gateway, each of which can be signed out. */
import type { VNode } from "preact"
import { useEffect, useRef, useState } from "preact/hooks"
import type { DeviceInfo, DeviceList } from "../../../../acp/v1/wire.ts"
import { messageOf } from "../../../../domain/text.ts"
import { useCell } from "../../cell.ts"
import type { Gateway } from "../../connection/gateway.ts"
import { Dialog, Problem, useModal } from "../dialog.tsx"
import { IconButton } from "../icon.tsx"

const TIME = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" })

const timeOf = (time: string): string => TIME.format(Date.parse(time))

interface Props {
  readonly gateway: Gateway
}

interface RowProps {
  readonly device: DeviceInfo
  readonly isCurrent: boolean
  readonly onSignOut: () => void
}

const Row = ({ device: { id, name, pairedAt, seenAt }, isCurrent, onSignOut }: RowProps): VNode => (
  <li>
    <div id={`device-${id}`}>
      <b>{name}</b>
      <small>Added {timeOf(pairedAt)}</small>
      {isCurrent ? (
        <span class="badge">This browser</span>
      ) : (
        <small>{seenAt ? `Seen ${timeOf(seenAt)}` : "Not seen yet"}</small>
      )}
    </div>
    <button type="button" class="button" aria-describedby={`device-${id}`} onClick={onSignOut}>
      Sign out
    </button>
  </li>
)

const DeviceDialog = ({ gateway, onClose }: Props & { readonly onClose: () => void }): VNode => {
  const dialog = useModal()
  const heading = useRef<HTMLHeadingElement>(null)
  const { status } = useCell(gateway.listing)
  const [{ devices, current, problem }, setList] = useState<Partial<DeviceList & { problem: string }>>({})
  const [chosen, setChosen] = useState<DeviceInfo>()
  const load = (): void =>
    void gateway
      .rpc()
      .call("_tandem/devices", {})
      .then(setList, (error) => setList({ problem: messageOf(error) }))
  useEffect(load, [status])
  const afterSignOut = (): void => {
    // The button that had the focus is about to go.
    heading.current?.focus()
    load()
  }

  return (
    <>
      <dialog ref={dialog} class="devices" aria-label="Devices" onClose={onClose}>
        <header>
          <h2 ref={heading} tabIndex={-1}>
            Devices
          </h2>
          <IconButton icon="cross" label="Close" onClick={() => dialog.current?.close()} />
        </header>
        <p>
          Each can run commands as you. To add one, run <code>tandem pair</code> on the gateway's machine.
        </p>
        <Problem text={problem} />
        <ul aria-busy={!devices && !problem}>
          {devices?.map((device) => (
            <Row
              key={device.id}
              device={device}
              isCurrent={device.id === current}
              onSignOut={() => setChosen(device)}
            />
          ))}
        </ul>
      </dialog>
      {chosen && (
        <Dialog
          title={chosen.id === current ? "Sign this browser out?" : "Sign this device out?"}
          action="Sign out"
          isDangerous
          run={() => gateway.rpc().call("_tandem/sign_out", { id: chosen.id })}
          onDone={afterSignOut}
          onClose={() => setChosen(undefined)}
        >
          <p>
            <b>{chosen.name}</b>, added {timeOf(chosen.pairedAt)}, is disconnected at once, and needs a new pairing link
            to come back. Turns that it started go on.
          </p>
        </Dialog>
      )}
    </>
  )
}

export const DevicesButton = ({ gateway }: Props): VNode => {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <IconButton icon="phone" label="Devices" onClick={() => setOpen(true)} />
      {isOpen && <DeviceDialog gateway={gateway} onClose={() => setOpen(false)} />}
    </>
  )
}
