/** Says that a session's folder has gone, and takes its new one. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import type { OpenSession } from "../open-session.ts"
import { Dialog } from "./dialog.tsx"

export const MissingFolder = ({ session, cwd }: { readonly session: OpenSession; readonly cwd: string }): VNode => {
  const [folder, setFolder] = useState<string>()
  return (
    <>
      <p class="banner" role="alert">
        This session's folder has been moved or removed.
        <button type="button" class="button" onClick={() => setFolder(cwd)}>
          Choose folder
        </button>
      </p>
      {folder !== undefined && (
        <Dialog
          title="Where is the folder now?"
          action="Continue there"
          run={() => session.moveTo(folder.trim())}
          onClose={() => setFolder(undefined)}
        >
          <label>
            Folder on the gateway's machine
            <input
              required
              autocapitalize="off"
              spellcheck={false}
              value={folder}
              onInput={(event) => setFolder(event.currentTarget.value)}
            />
          </label>
        </Dialog>
      )}
    </>
  )
}
