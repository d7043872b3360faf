/** What a line in the sandbox may do to a repository. Only one made of `git` and reading commands may write to it. */
import { Effect } from "effect"
import { absolute } from "../../domain/path.ts"
import type { CommandLine } from "../../domain/permissions/command-line.ts"
import { gitCallOf, gitEffectsIn, isCompanion, wordsToLookUp } from "../../domain/permissions/git-commands.ts"
import { within } from "../../domain/permissions/guarded.ts"
import type { Placement } from "../../domain/permissions/rules.ts"
import { Disk } from "../../services/disk.ts"
import { Host } from "../../services/host.ts"
import { gitFoldersOf } from "./git-folders.ts"

export interface GitLine extends Pick<Placement, "gitFolder" | "isMixedGit"> {
  /** It discards work or publishes it. */
  readonly discards: boolean
}

export const gitLineOf = Effect.fnUntraced(function* (
  { commands, invocations, opaque, hidesCode, files }: CommandLine,
  cwd: string,
  roots: ReadonlyArray<string>,
): Effect.fn.Return<GitLine, never, Disk | Host> {
  if (!invocations.some(({ text }) => text.startsWith("git "))) return { discards: false }
  const disk = yield* Disk
  const { home } = yield* Host
  const from = (folder: string, path: string): string => absolute(path, folder, home)
  const [first, ...others] = commands
  const moves = first?.words[0] === "cd" && first.words.length === 2 && first.known === undefined
  const start = moves ? from(cwd, first.words[1] ?? ".") : cwd
  const rest = moves ? others : commands

  const existing = new Set<string>()
  for (const command of commands) {
    const folder = gitCallOf(command, () => false)?.folders.reduce(from, start) ?? start
    for (const word of wordsToLookUp(command).slice(0, 100))
      if (yield* disk.stat(from(folder, word))) existing.add(word)
  }
  const isFile = (word: string): boolean => word === "." || existing.has(word)
  const calls = rest.flatMap((command) => gitCallOf(command, (_, word) => isFile(word)) ?? [])

  // Another repository's settings could run a program while this one is open to writing.
  const folders = yield* Effect.forEach(calls, (call) => disk.realPath(call.folders.reduce(from, start)))
  const repositories = yield* Effect.forEach(folders, (folder) => gitFoldersOf(folder, roots))
  const isGitAlone =
    !opaque &&
    !hidesCode &&
    files.every(({ access }) => access === "Read") &&
    calls.every(({ effect }) => effect !== "other") &&
    rest.every((command) => command.own[0]?.value === "git" || (command.words[0] !== "cd" && isCompanion(command))) &&
    folders.every((folder) => within(roots, folder)) &&
    repositories.every((one) => one !== undefined && one.own === repositories[0]?.own)
  if (isGitAlone) return { gitFolder: folders[0], discards: calls.some(({ effect }) => effect === "discards") }

  const effects = gitEffectsIn(invocations, isFile)
  const isInProject =
    calls.length === 0 || repositories.some((one, index) => one && within(roots, folders[index] ?? "/"))
  const makesItsOwn = invocations.some(({ text }) => /^git (init|clone)\b/.test(text))
  return { isMixedGit: effects.has("writes") && isInProject && !makesItsOwn, discards: effects.has("discards") }
})
