/** The dialog that starts a session, in a folder or in a worktree of it. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import type { Gateway } from "../../connection/gateway.ts"
import type { Navigation } from "../../navigation.ts"
import type { OpenSession } from "../../open-session.ts"
import { Dialog } from "../dialog.tsx"
import { FolderPicker, pickedFolder } from "../folder-picker.tsx"

interface Props {
  /** The folder that it starts with. */
  readonly folder: string
  readonly gateway: Gateway
  readonly navigation: Navigation
  readonly onClose: () => void
}

export const NewSession = ({ folder, gateway, navigation, onClose }: Props): VNode => {
  const [path, setPath] = useState(folder)
  /** Undefined for a session in the folder itself. */
  const [worktree, setWorktree] = useState<string>()

  const start = async (left: AbortSignal): Promise<OpenSession> =>
    navigation.start({ cwd: await pickedFolder(gateway, path), worktree: worktree?.trim() }, left)

  return (
    <Dialog title="New session" action="Start" run={start} onDone={navigation.go} onClose={onClose}>
      <FolderPicker gateway={gateway} path={path} onChange={setPath} />
      <label class="option">
        <input
          type="checkbox"
          checked={worktree !== undefined}
          onChange={(event) => setWorktree(event.currentTarget.checked ? "" : undefined)}
        />
        <span>
          In a worktree
          <small>A branch and a checkout of its own</small>
        </span>
      </label>
      {worktree !== undefined && (
        <input
          required
          aria-label="Worktree's name"
          placeholder="Its name, such as fix-login"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={worktree}
          onInput={(event) => setWorktree(event.currentTarget.value)}
        />
      )}
    </Dialog>
  )
}
