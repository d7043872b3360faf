/** `session/list`. A cursor names the last entry of its page, so sessions that come and go shift nothing. */
import { DateTime, Effect, Schema } from "effect"
import { SESSIONS_PER_PAGE } from "../../../domain/limits.ts"
import { maybe } from "../../../domain/optional-fields.ts"
import type { OpenQuestion } from "../../../domain/session/activity.ts"
import { type FoundSession, Sessions } from "../../../services/sessions.ts"
import { type RequestError, invalidParams } from "../../rpc/errors.ts"
import { hasMeta } from "../meta.ts"
import type { SessionInfo, SessionList } from "../wire.ts"
import { absoluteFolder } from "./setup.ts"

export const ListParams = Schema.Struct({
  cwd: maybe(Schema.String),
  cursor: maybe(Schema.String),
  _meta: Schema.optional(Schema.Unknown),
})

const hasQuery = hasMeta({ query: Schema.String })
const hasWorktree = hasMeta({ worktree: Schema.String })
const hasIdPrefix = hasMeta({ idPrefix: Schema.String })

export const infoOf = (entry: FoundSession, question?: OpenQuestion): SessionInfo => ({
  sessionId: entry.id,
  cwd: entry.cwd,
  title: entry.title,
  updatedAt: DateTime.formatIso(DateTime.makeUnsafe(entry.updatedMs)),
  _meta: { tandem: { activity: entry.activity, question, excerpt: entry.excerpt, worktree: entry.worktree } },
})

export const listSessions = Effect.fnUntraced(function* (
  params: typeof ListParams.Type,
): Effect.fn.Return<SessionList, RequestError, Sessions> {
  const { cwd, cursor } = params
  const sessions = yield* Sessions
  const [, time, id] = /^(\d+(?:\.\d+)?)\/([\w-]+)$/.exec(cursor ?? "") ?? []
  if (typeof cursor === "string" && id === undefined)
    return yield* invalidParams("That cursor did not come from session/list.")
  const { entries, unreadable, more } = yield* sessions.list({
    folder: typeof cwd === "string" ? yield* absoluteFolder(cwd) : undefined,
    after: id === undefined ? undefined : { id, updatedMs: Number(time) },
    limit: SESSIONS_PER_PAGE,
    words: hasQuery(params) ? params._meta.tandem.query : undefined,
    worktree: hasWorktree(params) ? params._meta.tandem.worktree : undefined,
    idPrefix: hasIdPrefix(params) ? params._meta.tandem.idPrefix : undefined,
  })
  for (const path of unreadable) yield* Effect.logError(`The session log ${path} cannot be read, so it is not listed.`)
  const last = entries.at(-1)
  return {
    sessions: entries.map((entry) => infoOf(entry)),
    nextCursor: more && last ? `${last.updatedMs}/${last.id}` : undefined,
    _meta: unreadable.length > 0 ? { tandem: { unreadable } } : undefined,
  }
})
