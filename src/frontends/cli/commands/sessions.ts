/** `tandem sessions`: the list, or with words a search of it. */
import { Effect, References } from "effect"
import type { ConnectionServices } from "../../../acp/v1/connection.ts"
import type { SessionInfo } from "../../../acp/v1/wire.ts"
import { inert } from "../../../domain/text.ts"
import { localClient } from "../../../layers/local-client.ts"
import { Host } from "../../../services/host.ts"
import type { Invocation } from "../arguments.ts"
import { localTime } from "../local-time.ts"
import { folderOf } from "../open-session.ts"
import { type CliProgram, err, EXIT, out } from "../process.ts"

const row = ({ sessionId, updatedAt, cwd, title, _meta }: SessionInfo, offsetMs: number): string => {
  const { activity, excerpt, worktree } = _meta.tandem
  const place = worktree ? `${cwd} [${worktree.name}]` : cwd
  const cells = [sessionId, localTime(updatedAt, offsetMs), activity.padEnd(7), place, title]
  return inert([...cells, ...(excerpt ? [`(${excerpt})`] : [])].join("  ")).replaceAll("\n", " ")
}

export const sessions = ({ flags, words }: Invocation): CliProgram<ConnectionServices> =>
  Effect.gen(function* () {
    const host = yield* Host
    // The agent logs each unreadable session for editors. Here that would only repeat the words below.
    const client = yield* Effect.provideService(localClient({}, {}), References.MinimumLogLevel, "Fatal")
    const cwd = flags.cwd === undefined ? undefined : folderOf(flags)
    const query = words.join(" ")
    let cursor: string | undefined
    do {
      const page = yield* client.call("session/list", {
        cwd,
        cursor,
        _meta: { tandem: { query, worktree: flags.worktree } },
      })
      const unreadable = page._meta?.tandem.unreadable ?? []
      for (const path of unreadable) yield* err(`tandem: ${path} is damaged or cannot be read, so it is not listed.\n`)
      if (cursor === undefined && page.sessions.length + unreadable.length === 0)
        yield* err(query ? "No session has those words.\n" : "No sessions yet.\n")
      yield* out(
        page.sessions.map((info) => `${flags.json ? JSON.stringify(info) : row(info, host.utcOffsetMs())}\n`).join(""),
      )
      cursor = page.nextCursor
    } while (cursor !== undefined)
    return EXIT.ok
  }).pipe(Effect.scoped)
