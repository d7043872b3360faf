/**
 * Where worktrees are. They lie beside the data folder and not in it, since that is guarded and hidden from the sandbox.
 * What says whose they are does lie in it, so nothing in a worktree can claim the trust of another project.
 */
import { Effect } from "effect"
import { digest } from "../../domain/digest.ts"
import { basename, isInside, join, relative } from "../../domain/path.ts"
import { branchFor, inProject, isWorktreeName, type Worktree } from "../../domain/worktree.ts"
import { Disk, exists, textOrEmpty } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"

/** Has a folder for each project, with one for each of its worktrees. */
export const worktreesFolder: Effect.Effect<string, never, Disk | Host> = Effect.gen(function* () {
  return yield* (yield* Disk).realPath(`${(yield* Host).dataDir}-worktrees`)
})

/** The name of a project's folder there. */
export const projectKey = (project: string): string =>
  `${basename(project)
    .replace(/[^\w-]/g, "")
    .slice(0, 40)}-${digest(project).slice(0, 8)}`

const allRecords = ({ dataDir }: Host["Service"]): string => join(dataDir, "worktrees")

/** What Tandem knows of a project's worktrees. Its file `project` has the project's path. */
export const recordsFolder = (host: Host["Service"], key: string): string => join(allRecords(host), key)

/** The worktree that a path lies in, or lay in before it was removed. */
export const worktreeAt = Effect.fnUntraced(function* (
  given: string,
): Effect.fn.Return<Worktree | undefined, never, Disk | Host> {
  const disk = yield* Disk
  const host = yield* Host
  // Opening a session asks a dozen times, and most users have never made one.
  if (!(yield* exists(disk, allRecords(host)))) return undefined
  const folder = yield* worktreesFolder
  const path = yield* disk.realPath(given)
  const [key = "", name = ""] = isInside(folder, path) ? relative(folder, path).split("/") : []
  if (!isWorktreeName(name)) return undefined
  const project = yield* textOrEmpty(disk, join(recordsFolder(host, key), "project"))
  return project ? { name, branch: branchFor(name), path: join(folder, key, name), project } : undefined
})

/** The folder that a session in `cwd` is listed under, with its links resolved. */
export const listedFolder = Effect.fnUntraced(function* (cwd: string): Effect.fn.Return<string, never, Disk | Host> {
  return inProject(yield* (yield* Disk).realPath(cwd), yield* worktreeAt(cwd))
})
