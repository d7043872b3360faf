/** A search of all sessions, by the gateway, as the user types. */
import { useEffect, useState } from "preact/hooks"
import type { SessionInfo, SessionList } from "../../../../acp/v1/wire.ts"
import { messageOf } from "../../../../domain/text.ts"
import { useCell } from "../../cell.ts"
import type { Gateway } from "../../connection/gateway.ts"

const TYPING_PAUSE_MS = 200

export interface Search {
  /** The latest answer, which stays while the next is awaited. */
  readonly found?: SessionList
  readonly problem?: string
}

/** A match as the list has it now, since its session may have gone on. */
const upToDate = (match: SessionInfo, listed: ReadonlyArray<SessionInfo>): SessionInfo => {
  const info = listed.find(({ sessionId }) => sessionId === match.sessionId) ?? match
  return { ...info, _meta: { tandem: { ...info._meta.tandem, excerpt: match._meta.tandem.excerpt } } }
}

/** It asks again when the connection is back, and when a session has gone. */
export const useSearch = ({ rpc, listing, removed }: Gateway, query: string): Search => {
  const { status, sessions = [] } = useCell(listing)
  const isOnline = status === "online"
  const latestRemoval = useCell(removed)
  const [search, setSearch] = useState<Search>({})
  useEffect(() => {
    if (query === "") setSearch({})
    if (query === "" || !isOnline) return undefined
    let isWanted = true
    const ask = (): void =>
      void rpc()
        .call("session/list", { _meta: { tandem: { query } } })
        .then(
          (found) => isWanted && setSearch({ found }),
          (error) => isWanted && setSearch({ problem: messageOf(error) }),
        )
    const timer = setTimeout(ask, TYPING_PAUSE_MS)
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [query, isOnline, latestRemoval])
  const { found } = search
  return found ? { found: { ...found, sessions: found.sessions.map((match) => upToDate(match, sessions)) } } : search
}
