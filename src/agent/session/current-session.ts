/** Settles where a session works, and where it keeps its own files. */
import { Effect, Layer } from "effect"
import { digest } from "../../domain/digest.ts"
import { join } from "../../domain/path.ts"
import { LOG_FORMAT } from "../../domain/session/events.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { SessionStore, StoreError } from "../../services/session-store.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Journal } from "../../services/session/journal.ts"
import { listedFolder, worktreeAt } from "./worktree-places.ts"

/** The folder of a session's files on this host. An id is a store's own, and need not be fit for a path. */
export const folderOf = Effect.fnUntraced(function* (id: string): Effect.fn.Return<string, never, Host | SessionStore> {
  return (yield* SessionStore).folderOf?.(id) ?? join((yield* Host).dataDir, "session-files", digest(id))
})

const make = Effect.fnUntraced(function* (id: string, offeredCwd: string) {
  const disk = yield* Disk
  const journal = yield* Journal
  const store = yield* SessionStore
  // A session stays in its own folder, unless that has been moved away.
  const stored = journal.state().cwd
  const cwd = stored !== undefined && (yield* disk.stat(stored)) ? stored : offeredCwd
  if (cwd !== stored) yield* journal.append([{ _tag: "Opened", format: LOG_FORMAT, cwd }])
  if (cwd !== stored && stored !== undefined && store.move) yield* store.move(id, yield* listedFolder(cwd))
  return CurrentSession.of({ id, cwd, worktree: yield* worktreeAt(cwd), folder: yield* folderOf(id) })
})

export const currentSession = (
  id: string,
  cwd: string,
): Layer.Layer<CurrentSession, StoreError, Disk | Host | Journal | SessionStore> =>
  Layer.effect(CurrentSession, make(id, cwd))
