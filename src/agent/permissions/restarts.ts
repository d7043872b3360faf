/** In `auto`, a project's MCP server must not be started from files that the session may have changed unasked. */
import type { Journal } from "../../services/session/journal.ts"

export const restartsNeedAsking = ({ state, events }: Journal["Service"]): boolean =>
  state().options.mode === "auto" &&
  events.some((event) => (event._tag === "CallPlaced" && event.sandboxed) || (event._tag === "CallEnded" && event.diff))

export const restartWarning = (server: string): string =>
  `The MCP server ${JSON.stringify(server)} would start outside the sandbox, from files that this session may have changed.`
