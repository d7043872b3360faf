/** A search of all sessions, by the gateway, as the user types. */
import { useEffect, useState } from "preact/hooks"
import type { SessionList } from "../../acp/v1/wire.ts"
import { messageOf } from "../../domain/text.ts"
import type { Directory } from "./directory.ts"

const TYPING_PAUSE_MS = 200

export interface Search {
  /** The latest answer, which stays while the next is awaited. */
  readonly found?: SessionList
  readonly problem?: string
}

/** It asks again when the connection is back. */
export const useSearch = ({ rpc }: Directory, query: string, isOnline: boolean): Search => {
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
  }, [query, isOnline])
  return search
}
