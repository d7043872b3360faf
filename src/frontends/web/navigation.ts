/** Which session is open. The address holds its id, so that reload, Back and bookmarks work. */
import { type Cell, makeCell } from "./cell.ts"
import type { Gateway } from "./connection/gateway.ts"
import { type Link, openLink } from "./connection/link.ts"
import { type OpenSession, openSession, type Target } from "./open-session.ts"

export interface Navigation {
  readonly place: Cell<{ readonly session: OpenSession | undefined }>
  /** Gives a new session, for `go`. It rejects with why there is none, or once `left` is aborted. */
  readonly start: (where: Target, left: AbortSignal) => Promise<OpenSession>
  /** The same, for a fork of `source`. */
  readonly fork: (source: { readonly id: string; readonly cwd: string }, left: AbortSignal) => Promise<OpenSession>
  readonly go: (session: OpenSession) => void
}

export const hrefOf = (sessionId: string): string => `#${sessionId}`

const start: Navigation["start"] = (where, left) =>
  new Promise((resolve, reject) => {
    left.throwIfAborted()
    const session = openSession(where)
    const settle = (): void => {
      const { id, status, problem } = session.state.get()
      if (status === "opening" && !left.aborted) return
      unwatch()
      left.removeEventListener("abort", settle)
      if (id !== undefined && !left.aborted) return resolve(session)
      session.leave()
      reject(new Error(problem))
    }
    const unwatch = session.state.watch(settle)
    left.addEventListener("abort", settle)
  })

/** A fork joins the connection that asks for it, so that is one of its own, and is never tried a second time. */
const fork: Navigation["fork"] = async ({ id, cwd }, left) => {
  let link: Link | undefined
  const { sessionId } = await new Promise<{ readonly sessionId: string }>((resolve, reject) => {
    link = openLink({
      up: (rpc) => rpc.call("session/fork", { sessionId: id, cwd, mcpServers: [] }).then(resolve, reject),
      down: () => reject(new Error("The gateway cannot be reached just now.")),
    })
    left.addEventListener("abort", () => reject(new Error("Cancelled.")))
  }).finally(() => link?.close())
  return openSession({ id: sessionId })
}

export const makeNavigation = ({ removed }: Gateway): Navigation => {
  const place = makeCell<{ readonly session: OpenSession | undefined }>({ session: undefined })
  const openId = (): string | undefined => place.get().session?.state.get().id
  const show = (session: OpenSession | undefined): void => {
    place.get().session?.leave()
    place.set({ session })
  }
  const follow = (): void => {
    const id = location.hash.slice(1) || undefined
    if (id !== openId()) show(id === undefined ? undefined : openSession({ id }))
  }
  addEventListener("hashchange", follow)
  follow()

  removed.watch(() => removed.get().ids.includes(openId() ?? "") && place.get().session?.reconnect())

  return {
    place,
    start,
    fork,
    go: (session) => {
      show(session)
      location.hash = hrefOf(openId() ?? "")
    },
  }
}
