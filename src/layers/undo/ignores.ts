/** Which paths a snapshot passes over. In a repository git decides. Elsewhere the ignore files in the tree do. */
import * as fs from "node:fs"
import { Effect, IgnoreFile, PathFilter } from "effect"
import { Git } from "../../services/git.ts"
import { below, onDisk, pathsIn, statsAt } from "../system/file-names.ts"
import { orUndefined } from "../system/syscalls.ts"

const IGNORE_FILES = [".gitignore", ".ignore"]

export interface Ignores {
  /** Two with the same key cover the same paths. */
  readonly key?: string
  readonly covers: (path: string, isFolder: boolean) => boolean
  /** The rules that hold in a folder with these files. */
  readonly inside: (folder: string, files: ReadonlyArray<string>) => Ignores
}

/** One ignore file, with the folder that its patterns start from. */
interface Rules {
  readonly folder: string
  readonly text: string
  readonly filter: PathFilter.PathFilter
}

const rulesAt = (folder: string, name: string): ReadonlyArray<Rules> => {
  const path = below(folder, name)
  const text = statsAt(path)?.isFile() ? orUndefined(() => fs.readFileSync(onDisk(path), "utf8")) : undefined
  return text ? [{ folder, text, filter: IgnoreFile.gitignore(text) }] : []
}

/** `rules` has the nearest file first, and the first that speaks of a path decides. */
const byFiles = (rules: ReadonlyArray<Rules>): Ignores => ({
  key: rules.map(({ folder, text }) => `${folder}\0${text}`).join("\0"),
  covers: (path, directory) => {
    for (const { folder, filter } of rules) {
      const { _tag } = PathFilter.match(filter, path.slice(below(folder, "").length), { directory })
      if (_tag !== "None") return _tag === "Exclude"
    }
    return false
  },
  inside: (folder, files) => {
    const own = IGNORE_FILES.filter((name) => files.includes(name)).flatMap((name) => rulesAt(folder, name))
    return byFiles([...own.toReversed(), ...rules])
  },
})

export const BY_IGNORE_FILES: Ignores = byFiles([])

/** What git ignores below `folder`, or undefined if git cannot say. It reads the names of files, and no content. */
export const byGit = (folder: string, roots: ReadonlyArray<string>): Effect.Effect<Ignores | undefined, never, Git> =>
  Git.use((git) =>
    git.run({
      args: ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"],
      cwd: folder,
      roots,
    }),
  ).pipe(
    Effect.map((output) => {
      // A folder that merely holds nothing but ignored files is listed too, just before them.
      const names = pathsIn(output).filter((name, at, all) => !(name.endsWith("/") && all[at + 1]?.startsWith(name)))
      const ignored = new Set(names.map((name) => below(folder, name.replace(/\/$/, ""))))
      const ignores: Ignores = { covers: (path) => ignored.has(path), inside: () => ignores }
      return ignores
    }),
    Effect.orElseSucceed(() => undefined),
  )
