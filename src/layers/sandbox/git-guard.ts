/** Lets a line of `git` commands write to its repository, but not to what would make git run a program later. */
import * as fs from "node:fs"
import type { GitFolders } from "../../agent/permissions/git-folders.ts"
import { join } from "../../domain/path.ts"
import type { Place } from "../../domain/sandbox/confinement.ts"
import { linkStats, makeFolders, orUndefined } from "../system/syscalls.ts"
import { placesOf } from "./places.ts"

/** Settings, hooks, and the files that say where those are. */
const RUN_LATER = ["config", "config.worktree", "hooks", "commondir", "gitdir", "modules"]

export interface GitGuard {
  readonly writable: ReadonlyArray<Place>
  readonly readOnly: ReadonlyArray<Place>
  /** Disarms what could not be read-only because it did not exist, and says what that was. */
  readonly check: () => ReadonlyArray<string>
}

export const guardGit = ({ own, common }: GitFolders): GitGuard => {
  const folders = [...new Set([common, own])]
  const worktrees = join(common, "worktrees")
  const others = own === common ? [worktrees] : fs.readdirSync(worktrees).map((name) => join(worktrees, name))
  const guarded = [
    ...folders.flatMap((folder) => RUN_LATER.map((name) => join(folder, name))),
    ...others.filter((path) => path !== own),
  ]
  const found = new Map(guarded.map((path) => [path, linkStats(path)]))
  const headPath = join(own, "HEAD")
  const head = orUndefined(() => fs.readFileSync(headPath))

  const check = (): ReadonlyArray<string> => {
    // What was mounted can have been replaced only from outside, and so by the user.
    const planted = [...found].flatMap(([path, before]) => {
      const now = linkStats(path)
      return now && (!before || (before.isSymbolicLink() && before.ctimeMs !== now.ctimeMs)) ? [path] : []
    })
    for (const path of planted) orUndefined(() => fs.renameSync(path, `${path}.refused-${Date.now()}`))
    // Without these it is no repository, and git would take one that was planted in the working tree.
    const isHead = /^(ref: refs\/|[0-9a-f]{40})/.test(
      orUndefined(() => (linkStats(headPath)?.isFile() ? fs.readFileSync(headPath, "utf8") : "")) ?? "",
    )
    if (head && !isHead) {
      orUndefined(() => fs.rmSync(headPath, { force: true, recursive: true }))
      orUndefined(() => fs.writeFileSync(headPath, head, { flag: "wx" }))
    }
    for (const name of ["objects", "refs"]) orUndefined(() => makeFolders(join(common, name)))
    return [
      ...planted.map(
        (path) =>
          `A git command created ${path}, which could make git run a program. It has been renamed, so that git ignores it.`,
      ),
      ...(head && !isHead ? [`A git command damaged ${headPath}. It has been put back.`] : []),
    ]
  }
  return { writable: placesOf(folders), readOnly: placesOf(guarded), check }
}
