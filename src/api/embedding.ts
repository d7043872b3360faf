/** Starting, loading, listing and deleting sessions from inside another program. */
import { Effect, Option, type Scope, Stream } from "effect"
import { SESSIONS_PER_PAGE } from "../domain/limits.ts"
import type { McpServerConfig } from "../domain/mcp/servers.ts"
import { resolve } from "../domain/path.ts"
import { newId } from "../domain/random.ts"
import { Mode } from "../domain/session/options.ts"
import { Disk } from "../services/disk.ts"
import { heldElsewhere } from "../services/session-locks.ts"
import { type ListQuery, type SessionEntry, SessionError, StoreError } from "../services/session-store.ts"
import { type OpenError, type Session, Sessions, type Setup } from "../services/sessions.ts"
import { type Approve, makeHandle, type SessionHandle } from "./embedded-session.ts"

export interface SessionOptions {
  readonly cwd: string
  readonly mode?: Mode
  readonly mcpServers?: ReadonlyArray<McpServerConfig>
  /** Decides each call that needs permission. Without it such calls are denied. */
  readonly approve?: Approve
}

const setupFor = Effect.fnUntraced(function* ({
  cwd,
  mcpServers = [],
}: SessionOptions): Effect.fn.Return<Setup, SessionError, Disk> {
  if ((yield* (yield* Disk).stat(cwd))?.type !== "folder") {
    return yield* new SessionError({ reason: "invalid_cwd", message: `The folder ${cwd} does not exist.` })
  }
  return { from: yield* newId, cwd: resolve(cwd), directories: [], servers: mcpServers, warnings: [] }
})

const handleFor = Effect.fnUntraced(function* (session: Session, { mode, approve }: SessionOptions) {
  if (mode) yield* session.configure({ mode })
  return yield* makeHandle(session, approve)
})

/** Starts a session that stays open until the scope closes. Other front ends can join it meanwhile. */
export const startSession = Effect.fnUntraced(function* (
  options: SessionOptions,
): Effect.fn.Return<SessionHandle, OpenError, Disk | Scope.Scope | Sessions> {
  const sessions = yield* Sessions
  return yield* handleFor(yield* sessions.create(yield* setupFor(options)), options)
})

/** Opens a stored session until the scope closes. It works in its own folder, or in `cwd` where that is gone. */
export const loadSession = Effect.fnUntraced(function* (
  id: string,
  options: SessionOptions,
): Effect.fn.Return<SessionHandle, OpenError, Disk | Scope.Scope | Sessions> {
  const sessions = yield* Sessions
  const opening = sessions.open(id, yield* setupFor(options), true)
  return yield* handleFor(yield* Effect.catchTag(opening, "HeldElsewhere", (held) => heldElsewhere(id, held)), options)
})

/** Sessions that have had a prompt, newest first: those in `cwd`, or all. */
export const listSessions = ({ cwd }: { readonly cwd?: string } = {}): Stream.Stream<
  SessionEntry,
  StoreError,
  Sessions
> =>
  Stream.paginate(undefined, (after: ListQuery["after"]) =>
    Effect.map(
      Sessions.use(({ list }) => list({ folder: cwd && resolve(cwd), after, limit: SESSIONS_PER_PAGE })),
      ({ entries, more }) => [entries, more ? Option.fromUndefinedOr(entries.at(-1)) : Option.none()],
    ),
  )

/** Stops the session's turns, and removes all that is stored of it. */
export const deleteSession = (id: string): Effect.Effect<void, SessionError | StoreError, Sessions> =>
  Effect.catchTag(
    Sessions.use(({ remove }) => remove(id)),
    "HeldElsewhere",
    (held) => heldElsewhere(id, held),
  )
