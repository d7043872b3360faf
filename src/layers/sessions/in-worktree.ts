/** Where sessions meet worktrees. The code for those is loaded only by a session that has one. */
import { Effect, Layer } from "effect"
import { worktreeAt } from "../../agent/session/worktree-places.ts"
import { notice } from "../../domain/session/events.ts"
import { Disk } from "../../services/disk.ts"
import type { Git } from "../../services/git.ts"
import type { Host } from "../../services/host.ts"
import { SessionError, type StoreError } from "../../services/session-store.ts"
import { Journal } from "../../services/session/journal.ts"
import type { Setup } from "../../services/sessions.ts"

const worktrees = Effect.promise(() => import("../worktrees/open.ts"))

const refuse = ({ message }: { readonly message: string }): SessionError =>
  new SessionError({ reason: "invalid_cwd", message })

/** A new session's setup, moved into the worktree that it asks for. */
export const withWorktree = Effect.fnUntraced(function* (
  setup: Setup,
): Effect.fn.Return<Setup, SessionError, Disk | Git | Host> {
  if (setup.worktree === undefined) return setup
  const { cwd, notes } = yield* Effect.mapError((yield* worktrees).openWorktree(setup.cwd, setup.worktree), refuse)
  return { ...setup, cwd, warnings: [...setup.warnings, ...notes] }
})

const hold = Effect.fnUntraced(function* (offeredCwd: string) {
  const journal = yield* Journal
  const cwd = journal.state().cwd ?? offeredCwd
  const worktree = yield* worktreeAt(cwd)
  // With its project gone, a worktree cannot be made again, and the session is one whose folder has moved.
  if (!worktree || !(yield* (yield* Disk).stat(worktree.project))) return
  const notes = yield* Effect.mapError((yield* worktrees).useWorktree(worktree, cwd), refuse)
  yield* journal.append(notes.map((note) => notice("warning", note)))
})

/** A session's worktree is there for as long as the session is open. */
export const heldWorktree = (cwd: string): Layer.Layer<never, SessionError | StoreError, Disk | Git | Host | Journal> =>
  Layer.effectDiscard(hold(cwd))
