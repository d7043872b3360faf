/** Which clients are pages, and what their users are looking at. A page that falls silent soon counts as not looking. */
import { Clock, Effect } from "effect"
import { MAX_GATEWAY_CONNECTIONS, PRESENCE_MS } from "../../../domain/limits.ts"
import type { Push } from "../../../services/push.ts"

export interface Presence {
  readonly note: Push["Service"]["notePage"]
  readonly isPage: (client: string) => boolean
  readonly devicesWatching: (sessionId: string) => Effect.Effect<ReadonlyArray<string>>
}

interface Page {
  readonly device: string
  readonly sessionId: string | undefined
  readonly heardMs: number
}

export const makePresence = (): Presence => {
  /** By client, the longest silent first. */
  const pages = new Map<string, Page>()
  return {
    note: (client, device, sessionId) =>
      Effect.map(Clock.currentTimeMillis, (heardMs) => {
        pages.delete(client)
        pages.set(client, { device, sessionId, heardMs })
        const [oldest = ""] = pages.keys()
        if (pages.size > MAX_GATEWAY_CONNECTIONS) pages.delete(oldest)
      }),
    isPage: (client) => pages.has(client),
    devicesWatching: (sessionId) =>
      Effect.map(Clock.currentTimeMillis, (now) =>
        [...pages.values()]
          .filter((page) => page.sessionId === sessionId && now - page.heardMs < PRESENCE_MS)
          .map(({ device }) => device),
      ),
  }
}
