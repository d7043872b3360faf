import { DateTime, Effect } from "effect"
import type { ConnectionServices } from "../acp/connection.ts"
import type { SessionInfo } from "../acp/wire.ts"
import { inert } from "../domain/text.ts"
import { localClient } from "../layers/local-client.ts"
import { Host } from "../services/host.ts"
import type { Invocation } from "./arguments.ts"
import { folderOf } from "./open-session.ts"
import { err, EXIT, out, type Program } from "./process.ts"

const row = ({ sessionId, updatedAt, cwd, title, _meta }: SessionInfo, offsetMs: number): string => {
  const local = DateTime.formatIso(DateTime.add(DateTime.makeUnsafe(updatedAt), { milliseconds: offsetMs }))
  return inert(
    [sessionId, local.slice(0, 16).replace("T", " "), _meta.tandem.activity.padEnd(7), cwd, title].join("  "),
  )
}

export const sessions = ({ flags }: Invocation): Program<ConnectionServices> =>
  Effect.gen(function* () {
    const [client, host] = [yield* localClient({}, {}), yield* Host]
    const cwd = flags.cwd === undefined ? undefined : folderOf(flags)
    let cursor: string | undefined
    do {
      const page = yield* client.call("session/list", { cwd, cursor })
      if (cursor === undefined && page.sessions.length === 0) yield* err("No sessions yet.\n")
      yield* out(
        page.sessions.map((info) => `${flags.json ? JSON.stringify(info) : row(info, host.utcOffsetMs())}\n`).join(""),
      )
      cursor = page.nextCursor
    } while (cursor !== undefined)
    return EXIT.ok
  }).pipe(Effect.scoped)
