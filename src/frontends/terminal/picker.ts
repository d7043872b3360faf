/** Picking a session from a list. */
import { Clock, Effect } from "effect"
import type { AgentClient, ClientError } from "../../acp/client.ts"
import type { SessionInfo } from "../../acp/v1/wire.ts"
import { basename } from "../../domain/path.ts"
import { label } from "./drawing/layout.ts"
import { accent, bold, dim, yellow } from "./drawing/style.ts"
import type { Ui } from "./ui.ts"

export const allSessions = Effect.fnUntraced(function* (
  client: AgentClient,
  cwd?: string,
): Effect.fn.Return<ReadonlyArray<SessionInfo>, ClientError> {
  const sessions: Array<SessionInfo> = []
  let cursor: string | undefined
  do {
    const page = yield* client.call("session/list", { cwd, cursor })
    sessions.push(...page.sessions)
    cursor = page.nextCursor
  } while (cursor !== undefined)
  return sessions
})

const ageOf = (millis: number): string => {
  const minutes = Math.floor(millis / 60_000)
  if (minutes < 1) return "just now"
  if (minutes < 60) return `${minutes}m ago`
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / (24 * 60))}d ago`
}

const URGENCY = { waiting: 0, running: 1, idle: 2 } as const
const STATE_COLUMNS = 8

/** Those that wait for an answer come first, then those that run, then the latest. */
export const pickSession = Effect.fnUntraced(function* (
  ui: Ui,
  sessions: ReadonlyArray<SessionInfo>,
): Effect.fn.Return<SessionInfo | undefined> {
  const now = yield* Clock.currentTimeMillis
  const entries = sessions
    .toSorted((a, b) => URGENCY[a._meta.tandem.activity] - URGENCY[b._meta.tandem.activity])
    .map((session) => {
      const { activity, worktree } = session._meta.tandem
      const place = basename(session.cwd) + (worktree ? ` [${worktree.name}]` : "")
      const state = (activity === "idle" ? ageOf(now - Date.parse(session.updatedAt)) : activity).padEnd(STATE_COLUMNS)
      const painted = { waiting: bold(yellow(state)), running: accent(state), idle: dim(state) }[activity]
      return { value: session, name: session.title, detail: `${painted}  ${dim(label(place))}` }
    })
  return yield* ui.pick({ title: "Open a session", entries, searchable: true })
})
