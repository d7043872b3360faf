/** All that a session's commands must leave alone, as of each look, and word of what a command has added to it. */
import { Effect } from "effect"
import { makeRunLater } from "../../agent/permissions/run-later.ts"
import { basename, dirname, isInside, join } from "../../domain/path.ts"
import { outermost } from "../../domain/sandbox/confinement.ts"
import { oneLine } from "../../domain/text.ts"
import type { Disk } from "../../services/disk.ts"
import type { Git } from "../../services/git.ts"
import type { Host } from "../../services/host.ts"
import { Processes } from "../../services/processes.ts"
import type { SandboxError } from "../../services/sandbox.ts"
import { CurrentSession } from "../../services/session/current-session.ts"
import { Permissions } from "../../services/session/permissions.ts"
import type { TurnConfig } from "../../services/turn/turn-config.ts"
import { placesOf } from "./places.ts"
import { makeFindProtected, type Protected } from "./protected-paths.ts"

export interface Protections {
  readonly places: ReadonlyArray<Protected>
  /** Folders that must not be renamed, since that would take a file in them out from under its rule. */
  readonly anchored: ReadonlyArray<string>
  readonly warnings: ReadonlyArray<string>
}

/** With `afterCommand`, a command may have run since the last look, and what is new is taken for its work. */
export type LookForProtections = (options: {
  readonly afterCommand: boolean
}) => Effect.Effect<Protections, SandboxError, Permissions | TurnConfig>

const warningOf = (made: ReadonlyArray<string>): string =>
  `A command created or replaced ${oneLine(made.join(", "), 1000)}. Such files are guarded, since other programs may run what they say outside the sandbox: check them.`

export const makeLookForProtections: Effect.Effect<
  LookForProtections,
  never,
  CurrentSession | Disk | Git | Host | Processes
> = Effect.gen(function* () {
  const processes = yield* Processes
  const session = yield* CurrentSession
  const runLater = yield* makeRunLater
  const findProtected = makeFindProtected(session.worktree?.project)
  /** The protected paths as of the latest look, with their inodes. */
  let seen = new Map<string, number>()

  return Effect.fnUntraced(function* ({ afterCommand }) {
    const policy = yield* (yield* Permissions).policy
    const inTree = yield* findProtected(policy)
    yield* runLater.forget
    const repositories = inTree.flatMap(({ path }) => (basename(path) === ".git" ? [path] : []))
    const later = [...(yield* runLater.near([join(session.cwd, "_"), ...repositories])), ...(yield* processes.ownFiles)]
    const isInRoots = (path: string): boolean => policy.roots.some((root) => isInside(root, path) && root !== path)
    const linked = placesOf(later.filter(isInRoots)).map((place): Protected => ({ ...place, protection: "guarded" }))
    const all = [...inTree, ...linked]

    const isNew = ({ path, inode, protection }: Protected): boolean =>
      protection !== "unreadable" && isInRoots(path) && seen.get(path) !== inode
    const made = afterCommand ? outermost(all.filter(isNew).map(({ path }) => path)) : []
    seen = new Map(all.map(({ path, inode }) => [path, inode]))
    const denied = inTree.filter(({ protection }) => protection !== "guarded")
    return {
      places: all.filter(({ isLink }) => !isLink),
      anchored: [...denied, ...linked].map(({ path }) => dirname(path)),
      warnings: made.length > 0 ? [warningOf(made)] : [],
    }
  })
})
