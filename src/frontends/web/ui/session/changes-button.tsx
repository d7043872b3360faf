/** Opens the view of changes, which loads at first use. */
import type { VNode } from "preact"
import { useState } from "preact/hooks"
import type { OpenSession } from "../../open-session.ts"
import { IconButton } from "../icon.tsx"

export const ChangesButton = ({ session }: { readonly session: OpenSession }): VNode => {
  const [loaded, setLoaded] = useState<typeof import("./changes.tsx")>()
  const open = (): void =>
    void import("./changes.tsx").then(setLoaded, () =>
      session.state.set({ problem: "The view of changes could not be loaded. Check the connection, and reload." }),
    )
  return (
    <>
      <IconButton class="open-changes" icon="diff" label="Changes" onClick={open} />
      {loaded && <loaded.Changes session={session} onClose={() => setLoaded(undefined)} />}
    </>
  )
}
