/**
 * The page's connection for all that concerns no one session, and above all for the list of sessions. That is the pages
 * that were asked for, with the changes that the gateway has pushed since. Every session at work is in it, however old.
 */
import type { ListChanges, SessionInfo, SessionList } from "../../../acp/v1/wire.ts"
import { RPC_CODE } from "../../../domain/rpc-codes.ts"
import { messageOf } from "../../../domain/text.ts"
import { type Cell, makeCell } from "../cell.ts"
import { openLink } from "./link.ts"
import { isRefusal, Refusal, type Rpc } from "./rpc.ts"

export interface Listing {
  readonly status: "connecting" | "online" | "offline" | "unpaired"
  /** Newest first. Undefined until the first answer. */
  readonly sessions: ReadonlyArray<SessionInfo> | undefined
  /** The paths of logs that cannot be read. */
  readonly unreadable: ReadonlyArray<string>
  readonly hasMore: boolean
  readonly problem: string | undefined
}

export interface Gateway {
  readonly listing: Cell<Listing>
  /** The sessions that the latest change took out of the list. */
  readonly removed: Cell<{ readonly ids: ReadonlyArray<string> }>
  /** It joins no session, so it is never asked anything. */
  readonly rpc: () => Rpc
  readonly showMore: () => void
  readonly remove: (sessionId: string) => Promise<void>
}

export const connectGateway = (): Gateway => {
  const listing = makeCell<Listing>({
    status: "connecting",
    sessions: undefined,
    unreadable: [],
    hasMore: false,
    problem: undefined,
  })
  const removed = makeCell<{ readonly ids: ReadonlyArray<string> }>({ ids: [] })
  /** Undefined for a session that has gone. A page never overwrites an entry, since it may be older than a change. */
  const known = new Map<string, SessionInfo | undefined>()
  const unreadable = new Set<string>()
  let pages = 1
  let cursor: string | undefined
  /** Set while a new connection waits for the first change, which has the sessions at work. */
  let onWatching: (() => void) | undefined
  let isWhole = false

  const publish = (): void => {
    if (!isWhole) return
    const sessions = [...known.values()]
      .filter((info) => info !== undefined)
      .toSorted((a, b) => b.updatedAt.localeCompare(a.updatedAt))
    listing.set({ status: "online", sessions, unreadable: [...unreadable], hasMore: !!cursor, problem: undefined })
  }

  const takePage = (page: SessionList): void => {
    for (const info of page.sessions) if (!known.has(info.sessionId)) known.set(info.sessionId, info)
    for (const path of page._meta?.tandem.unreadable ?? []) unreadable.add(path)
    cursor = page.nextCursor
  }

  const takeChanges = (changes: ListChanges): void => {
    const entries = [
      ...changes.sessions.map((info) => [info.sessionId, info] as const),
      ...changes.removed.map((id) => [id, undefined] as const),
    ]
    for (const [id, info] of entries) {
      known.set(id, info)
      for (const path of unreadable) if (path.includes(id)) unreadable.delete(path)
    }
    for (const path of changes.unreadable) unreadable.add(path)
    onWatching?.()
    publish()
    if (changes.removed.length > 0) removed.set({ ids: changes.removed })
  }

  /** Any other failure is the connection's, which starts over. */
  const showRefusal = (error: unknown): void => {
    if (error instanceof Refusal) listing.set({ status: "online", problem: messageOf(error) })
  }

  const follow = async (rpc: Rpc): Promise<void> => {
    known.clear()
    unreadable.clear()
    cursor = undefined
    await new Promise<void>((resolve, reject) => {
      onWatching = resolve
      rpc.call("_tandem/watch", {}).catch(reject)
    })
    let read = 0
    do takePage(await rpc.call("session/list", { cursor }))
    while (++read < pages && cursor !== undefined)
    isWhole = true
    publish()
  }

  const link = openLink({
    up: (rpc) => follow(rpc).catch(showRefusal),
    listChanged: takeChanges,
    down: () => {
      isWhole = false
      if (listing.get().status !== "unpaired") listing.set({ status: "offline" })
      // A browser does not say why a WebSocket was refused.
      fetch("/", { method: "HEAD" }).then(
        ({ status }) => status === 401 && listing.set({ status: "unpaired" }),
        () => {},
      )
    },
  })

  return {
    listing,
    removed,
    rpc: link.rpc,
    showMore: () => {
      if (!isWhole) return
      pages++
      link.rpc().call("session/list", { cursor }).then(takePage).then(publish, showRefusal)
    },
    remove: async (sessionId) => {
      try {
        await link.rpc().call("session/delete", { sessionId })
      } catch (error) {
        if (!isRefusal(error, RPC_CODE.not_found)) throw error
      }
      known.set(sessionId, undefined)
      publish()
    },
  }
}
