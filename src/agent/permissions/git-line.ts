/** What a line in the sandbox may do to a repository. Only one made of `git` and reading commands may write to it. */
import { Effect } from "effect"
import { absolute } from "../../domain/path.ts"
import { within } from "../../domain/permissions/guarded.ts"
import type { Placement } from "../../domain/permissions/rules.ts"
import type { CommandLine } from "../../domain/shell/analysis.ts"
import { gitCallOf, gitEffectsIn, isCompanion, wordsToLookUp } from "../../domain/shell/git-commands.ts"
import { oneLine } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import type { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { gitFoldersOf } from "./git-folders.ts"
import { nestedRunsProgram } from "./git-programs.ts"

const MIXED_LINE =
  "In the sandbox, .git is read-only to a line that does more than run git and read. Run git in a call by itself."
const BEYOND_THE_ROOTS =
  "In the sandbox, .git is read-only to this line, since it could change files outside the working folder. Call bash again with unsandboxed."

export interface GitLine extends Pick<Placement, "gitFolder" | "gitNote" | "isStash"> {
  /** It discards work or publishes it, or a nested repository could run a program while this one is open to writing. */
  readonly discards: boolean
}

export const gitLineOf = Effect.fnUntraced(function* (
  { commands, invocations, opaque, hidesCode, files }: CommandLine,
  cwd: string,
  roots: ReadonlyArray<string>,
): Effect.fn.Return<GitLine, never, Disk | Git | Host> {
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
  const runs = (pattern: RegExp): boolean => invocations.some(({ text }) => pattern.test(text))
  const top = repositories[0]?.top
  if (isGitAlone && top !== undefined) {
    // Git would leave the files outside the roots as they are, and count that a success.
    if (!within(roots, top) && calls.some(({ movesTree }) => movesTree))
      return { gitNote: BEYOND_THE_ROOTS, discards: false }
    const discards = calls.some(({ effect }) => effect === "discards") || (yield* nestedRunsProgram(top, roots))
    return { gitFolder: folders[0], isStash: runs(/^git stash\b/) && !runs(/^git (add|commit)\b/), discards }
  }

  const effects = gitEffectsIn(invocations, isFile)
  const isInProject =
    calls.length === 0 || repositories.some((one, index) => one && within(roots, folders[index] ?? "/"))
  const makesItsOwn = runs(/^git (init|clone)\b/)
  const wouldWrite = (effects.has("writes") || effects.has("discards")) && isInProject && !makesItsOwn
  const unknown = rest.find((command) => gitCallOf(command, () => false)?.effect === "other")
  const note = unknown ? `${MIXED_LINE} \`${oneLine(unknown.source, 100)}\` is not one that may write.` : MIXED_LINE
  return { gitNote: wouldWrite ? note : undefined, discards: effects.has("discards") }
})
