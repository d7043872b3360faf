/** The dialog that starts a session. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import { useCell } from "../cell.ts"
import type { Directory } from "../directory.ts"
import type { Navigation } from "../navigation.ts"
import { Dialog } from "./dialog.tsx"

interface Props {
  /** The folder that it starts with. */
  readonly folder: string
  readonly directory: Directory
  readonly navigation: Navigation
  readonly onClose: () => void
}

export const NewSession = ({ folder: first, directory, navigation, onClose }: Props): VNode => {
  const { sessions = [] } = useCell(directory.listing)
  const [folder, setFolder] = useState(first)
  return (
    <Dialog title="New session" action="Start" run={() => navigation.start(folder.trim())} onClose={onClose}>
      <label>
        Folder on the gateway's machine
        <input
          required
          list="folders"
          placeholder="/path/to/project"
          autocapitalize="off"
          spellcheck={false}
          value={folder}
          onInput={(event) => setFolder(event.currentTarget.value)}
        />
      </label>
      <datalist id="folders">
        {[...new Set(sessions.map(({ cwd }) => cwd))].map((cwd) => (
          <option value={cwd} />
        ))}
      </datalist>
    </Dialog>
  )
}
