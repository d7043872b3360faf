/** Says that a session's folder has gone, and takes its new one. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import type { Gateway } from "../../connection/gateway.ts"
import type { OpenSession } from "../../open-session.ts"
import { Dialog } from "../dialog.tsx"
import { FolderPicker, pickedFolder } from "../folder-picker.tsx"

interface Props {
  readonly session: OpenSession
  readonly gateway: Gateway
}

export const MissingFolder = ({ session, gateway }: Props): VNode => {
  /** What the dialog's field holds, while that is open. */
  const [path, setPath] = useState<string>()
  return (
    <>
      <p class="banner" role="alert">
        This session's folder has been moved or removed.
        <button type="button" class="button" onClick={() => setPath(session.state.get().cwd)}>
          Choose folder
        </button>
      </p>
      {path !== undefined && (
        <Dialog
          title="Where is the folder now?"
          action="Continue"
          run={() => pickedFolder(gateway, path).then(session.moveTo)}
          onClose={() => setPath(undefined)}
        >
          <FolderPicker gateway={gateway} path={path} onChange={setPath} />
        </Dialog>
      )}
    </>
  )
}
