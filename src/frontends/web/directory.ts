/** The list of sessions, kept fresh. Its connection joins no session, so it is never asked anything. */
import type { SessionInfo } from "../../acp/v1/wire.ts"
import { RPC_CODE } from "../../domain/rpc-codes.ts"
import { messageOf } from "../../domain/text.ts"
import { type Cell, makeCell } from "./cell.ts"
import { openLink } from "./link.ts"
import { isRefusal, Refusal, type Rpc } from "./rpc.ts"

const POLL_MS = 1500
/** A hidden page still looks, since a question in any session must reach its title. */
const HIDDEN_POLL_MS = 5000

export interface Listing {
  readonly status: "connecting" | "online" | "offline" | "unpaired"
  /** Undefined until the first answer. */
  readonly sessions: ReadonlyArray<SessionInfo> | undefined
  readonly hasMore: boolean
  readonly problem: string | undefined
}

export interface Directory {
  readonly listing: Cell<Listing>
  readonly showMore: () => void
  readonly remove: (sessionId: string) => Promise<void>
}

/** Reads pages of the list until there are no more, or `isEnough`. */
export const listUntil = async (
  rpc: Rpc,
  isEnough: (sessions: ReadonlyArray<SessionInfo>, pages: number) => boolean,
): Promise<{ readonly sessions: ReadonlyArray<SessionInfo>; readonly hasMore: boolean }> => {
  const sessions: Array<SessionInfo> = []
  for (let pages = 1, cursor: string | undefined; ; pages++) {
    const page = await rpc.call("session/list", { cursor })
    sessions.push(...page.sessions)
    cursor = page.nextCursor
    if (cursor === undefined || isEnough(sessions, pages)) return { sessions, hasMore: cursor !== undefined }
  }
}

export const openDirectory = (): Directory => {
  const listing = makeCell<Listing>({ status: "connecting", sessions: undefined, hasMore: false, problem: undefined })
  let pagesWanted = 1
  let latest = 0
  let timer: ReturnType<typeof setTimeout> | undefined

  const refresh = async (): Promise<void> => {
    const mine = ++latest
    clearTimeout(timer)
    try {
      const found = await listUntil(link.rpc(), (_, pages) => pages >= pagesWanted)
      if (mine === latest) listing.set({ ...found, status: "online", problem: undefined })
    } catch (error) {
      if (error instanceof Refusal) listing.set({ status: "online", problem: messageOf(error) })
    }
    if (mine === latest) timer = setTimeout(() => void refresh(), document.hidden ? HIDDEN_POLL_MS : POLL_MS)
  }

  const link = openLink({
    up: refresh,
    down: () => {
      if (listing.get().status !== "unpaired") listing.set({ status: "offline" })
      // A browser does not say why a WebSocket was refused.
      fetch("/", { method: "HEAD" }).then(
        ({ status }) => status === 401 && listing.set({ status: "unpaired" }),
        () => {},
      )
    },
  })
  document.addEventListener("visibilitychange", () => document.hidden || void refresh())

  return {
    listing,
    showMore: () => {
      pagesWanted++
      void refresh()
    },
    remove: async (sessionId) => {
      try {
        await link.rpc().call("session/delete", { sessionId })
      } catch (error) {
        if (!isRefusal(error, RPC_CODE.not_found)) throw error
      }
      await refresh()
    },
  }
}
