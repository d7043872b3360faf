/** Which paths a snapshot passes over, by the same files that git and ripgrep read. */
import * as fs from "node:fs"
import { IgnoreFile, PathFilter } from "effect"
import { ancestors, join } from "../../domain/path.ts"
import { linkStats, orUndefined } from "../system/syscalls.ts"

export const IGNORE_FILES = [".gitignore", ".ignore"]

/** One ignore file, with the folder that its patterns start from. */
export interface Rules {
  readonly folder: string
  readonly filter: PathFilter.PathFilter
}

const rulesAt = (folder: string, path: string): ReadonlyArray<Rules> => {
  const text = linkStats(path)?.isFile() ? orUndefined(() => fs.readFileSync(path, "utf8")) : undefined
  return text ? [{ folder, filter: IgnoreFile.gitignore(text) }] : []
}

export const rulesIn = (folder: string, names: ReadonlyArray<string>): ReadonlyArray<Rules> =>
  names.flatMap((name) => rulesAt(folder, join(folder, name)))

/** What applies to `root` from above: the user's own list, the repository's, and the folders in between. */
export const inheritedRules = (root: string, userIgnore: string): ReadonlyArray<Rules> => {
  const above = ancestors(root)
  const depth = above.findIndex((folder) => fs.existsSync(join(folder, ".git")))
  const top = above[depth] ?? root
  const between = above.slice(1, depth + 1).toReversed()
  const rules = [
    ...rulesAt(top, userIgnore),
    ...rulesIn(top, [".git/info/exclude"]),
    ...between.flatMap((folder) => rulesIn(folder, IGNORE_FILES)),
  ]
  // A repository that ignores the folder itself, as one of dotfiles ignores all of a home, has no say inside it.
  const rulesAbove = (path: string): ReadonlyArray<Rules> => rules.filter(({ folder }) => folder.length < path.length)
  const isDisowned = above.slice(0, Math.max(depth, 0)).some((path) => isIgnored(rulesAbove(path), path, true))
  return isDisowned ? rulesAt(root, userIgnore) : rules
}

/** The nearest file that speaks of a path decides. */
export const isIgnored = (rules: ReadonlyArray<Rules>, path: string, directory: boolean): boolean => {
  for (const { folder, filter } of rules.toReversed()) {
    const { _tag } = PathFilter.match(filter, path.slice(folder.length + 1), { directory })
    if (_tag !== "None") return _tag === "Exclude"
  }
  return false
}
