/** Which session is open. The address holds its id, so that reload, Back and bookmarks work. */
import { type Cell, makeCell } from "./cell.ts"
import type { Directory } from "./directory.ts"
import { type OpenSession, openSession } from "./open-session.ts"

export interface Navigation {
  readonly place: Cell<{ readonly session: OpenSession | undefined }>
  /** Starts a session and goes to it. Rejects with why it could not start. */
  readonly start: (cwd: string) => Promise<void>
}

export const hrefOf = (sessionId: string): string => `#${sessionId}`

export const makeNavigation = ({ listing, removed }: Directory): Navigation => {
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
    start: (cwd) =>
      new Promise((resolve, reject) => {
        if (listing.get().status === "offline") return reject(new Error("The gateway cannot be reached just now."))
        if (!cwd.startsWith("/")) return reject(new Error("Give the folder's whole path, starting with /."))
        const session = openSession({ cwd })
        const unwatch = session.state.watch(() => {
          const { id, status, problem } = session.state.get()
          if (status === "opening") return
          unwatch()
          if (id === undefined) {
            session.leave()
            return reject(new Error(problem))
          }
          show(session)
          location.hash = hrefOf(id)
          resolve()
        })
      }),
  }
}
