/** Runs ripgrep on what is not ignored. In a repository git decides: tracked files count, and nothing above its root does. */
import { Array as Arr, Effect, Fiber } from "effect"
import { ancestors, join, resolve } from "../../domain/path.ts"
import { Disk, exists } from "../../services/disk.ts"
import { Git, nearestGitTop, type Repository } from "../../services/git.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import { ripgrep } from "./ripgrep.ts"

/** Well within what a command line can hold. */
const FILES_PER_RUN = 200

const hasIgnoreFileAbove = Effect.fnUntraced(function* (top: string) {
  const disk = yield* Disk
  const paths = ancestors(top)
    .slice(1)
    .flatMap((above) => [join(above, ".ignore"), join(above, ".rgignore")])
  return (yield* Effect.filter(paths, (path) => exists(disk, path))).length > 0
})

const flagsFor = Effect.fnUntraced(function* (folder: string, repository: Repository | undefined) {
  // A repository that ignores the folder itself, as one of dotfiles ignores all of a home, has no say inside it.
  if (!repository)
    return ["--no-require-git", ...((yield* nearestGitTop(yield* Disk, folder)) ? ["--no-ignore-parent"] : [])]
  const excludes = repository.config.get("core.excludesfile")
  return [
    ...(excludes === undefined ? [] : ["--no-ignore-global", `--ignore-file=${resolve(repository.top, excludes)}`]),
    ...((yield* hasIgnoreFileAbove(repository.top)) ? ["--no-ignore-dot"] : []),
  ]
})

/** The tracked files that an ignore pattern matches, relative to `folder`. ripgrep passes over these. */
const trackedButIgnored = Effect.fnUntraced(function* (folder: string, roots: ReadonlyArray<string>) {
  const disk = yield* Disk
  const args = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]
  const output = yield* Effect.orElseSucceed((yield* Git).run({ args, cwd: folder, roots }), () => new Uint8Array())
  // ripgrep follows a link that it is given by name.
  const isPlainFile = Effect.fnUntraced(function* (name: string) {
    const path = join(folder, name)
    return (yield* disk.stat(path))?.type === "file" && (yield* disk.realPath(path)) === path
  })
  return yield* Effect.filter(new TextDecoder().decode(output).split("\0").slice(0, -1), isPlainFile)
})

/** Each line of output starts with its file's path, up to a NUL or the line's end. `take` stops the search with false. */
export const searchTree = Effect.fnUntraced(function* (
  root: string,
  args: ReadonlyArray<string>,
  take: (line: string) => boolean,
) {
  const disk = yield* Disk
  const git = yield* Git
  const { roots } = (yield* TurnConfig).folders
  if ((yield* disk.stat(root))?.type !== "folder") return yield* ripgrep([...args, "--", root], take)

  const folder = yield* disk.realPath(root)
  const repository = yield* git.repositoryOf(folder, roots)
  const listing = yield* Effect.forkChild(repository ? trackedButIgnored(folder, roots) : Effect.succeed([]))
  const seen = new Set<string | undefined>()
  let wantsMore = true
  const takeAndNote = (line: string): boolean => {
    seen.add(line.split("\0", 1)[0])
    wantsMore = take(line)
    return wantsMore
  }
  yield* ripgrep([...(yield* flagsFor(folder, repository)), ...args, "--", root], takeAndNote)
  if (!wantsMore) return
  const missed = (yield* Fiber.join(listing)).map((name) => join(root, name)).filter((path) => !seen.has(path))
  for (const files of Arr.chunksOf(missed, FILES_PER_RUN))
    if (wantsMore) yield* ripgrep([...args, "--", ...files], takeAndNote)
})
