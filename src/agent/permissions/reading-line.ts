/** Whether a line is known only to read inside the roots, and to reach no path under a deny or an ask rule. */
import { Effect, Glob } from "effect"
import { absolute, isAbsolute, isInside, join } from "../../domain/path.ts"
import type { CommandLine } from "../../domain/permissions/command-line.ts"
import { guardOf, within } from "../../domain/permissions/guarded.ts"
import type { Policy } from "../../domain/permissions/policy.ts"
import { type Reading, readingOf } from "../../domain/permissions/reading-commands.ts"
import { covers, restrictedPaths } from "../../domain/permissions/rules.ts"
import { Disk } from "../../services/disk.ts"
import { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { fileNeed } from "./file-access.ts"
import { gitFoldersOf } from "./git-folders.ts"

/** A line that names more than this is asked about. */
const MAX_PATHS = 2000

/** The settings with which even `git status` or `git diff` runs a program. */
const RUNS_A_PROGRAM = String.raw`^(core\.(fsmonitor|worktree)|filter\..*\.(clean|smudge|process)|diff\.(external|.*\.(command|textconv))|gpg\..*program|extensions\.partialclone|remote\..*\.promisor)$`

/** Where the shell's wildcards lead. It takes in more than the shell would, and is undefined past the limit. */
const expand = Effect.fnUntraced(function* (folder: string, pattern: string) {
  const disk = yield* Disk
  let paths = [isAbsolute(pattern) ? "" : folder]
  for (const part of pattern.split("/").filter(Boolean)) {
    const glob = /[*?[]/.test(part)
      ? Glob.make(part.replace(/\[.*\]/s, "*").replace(/[^*?]+/g, Glob.escape), { dot: part.startsWith(".") })
      : undefined
    const next: Array<string> = []
    for (const path of paths) {
      const names = glob
        ? [...(yield* disk.list(path || "/")), ".."].filter(
            (name) => Glob.match(glob, name) || (name === ".." && part.startsWith(".")),
          )
        : [part]
      // A file's name could pass for an option.
      if (names.some((name) => glob && name.startsWith("-")) || next.length > MAX_PATHS) return undefined
      next.push(...names.map((name) => `${path}/${name}`))
    }
    paths = next
  }
  return paths
})

const gitRunsNothing = Effect.fnUntraced(function* (cwd: string, roots: ReadonlyArray<string>) {
  const git = yield* Git
  const asking = git.run({ args: ["config", "--show-scope", "--get-regexp", RUNS_A_PROGRAM], cwd, roots })
  const lines = new TextDecoder().decode(yield* Effect.orElseSucceed(asking, () => new Uint8Array())).split("\n")
  return lines.every((line) => !/^(local|worktree)\s/.test(line) || /\sfilter\.lfs\.\w+ git-lfs [\w %-]+$/.test(line))
})

export const isReadingLine = Effect.fnUntraced(function* (
  { commands, opaque, hidesCode, files, hiddenAccess }: CommandLine,
  cwd: string,
  policy: Policy,
): Effect.fn.Return<boolean, never, Disk | Git | Host> {
  const disk = yield* Disk
  const { home } = yield* Host
  const readings = commands.flatMap((command) => readingOf(command) ?? [])
  const redirectsToWrite = hiddenAccess.length > 0 || files.some(({ access }) => access === "Edit")
  if (opaque || hidesCode || redirectsToWrite || readings.length < commands.length) return false
  if (readings.reduce((sum, { names }) => sum + names.length, 0) > MAX_PATHS) return false

  const rules = [...policy.rules.deny, ...policy.rules.ask].filter(({ tool }) => tool === "read")
  const mayDescend = (folder: string): boolean =>
    !policy.own.some((own) => isInside(folder, own)) &&
    !rules.some((rule) => restrictedPaths(rule).mayMatchBelow(folder))
  const mayRead = Effect.fnUntraced(function* (path: string, descends: boolean) {
    const need = yield* fileNeed("Read", path)
    if (rules.some((rule) => covers(rule, need, "restricts"))) return false
    const info = yield* disk.stat(path)
    if (!info || path === "/dev/null") return true
    const isInRoots = within(policy.readable, need.real) ?? (!guardOf(need, policy) && within(policy.roots, need.real))
    return Boolean(isInRoots) && (info.type !== "folder" || !descends || mayDescend(need.real))
  })

  /** Every folder that the shell may be in by now. */
  const folders = [cwd]
  const isSafe = Effect.fnUntraced(function* ({ program, names, hasGlobs, descends }: Reading) {
    if (names.some((name) => /^~[^/]/.test(name))) return false
    if (program === "cd" && (names.length !== 1 || hasGlobs || names[0]?.startsWith("-") || folders.length > 8))
      return false
    if (program === "git") {
      const repository = folders.length === 1 ? yield* gitFoldersOf(yield* disk.realPath(cwd), policy.roots) : undefined
      if (!repository || (descends && !mayDescend(repository.top)) || !(yield* gitRunsNothing(cwd, policy.roots)))
        return false
    }
    for (const folder of folders.slice()) {
      const spelled = names.map((name) => (name.startsWith("~") ? absolute(name, folder, home) : name))
      const paths = spelled.map((name) => (isAbsolute(name) ? name : `${folder}/${name}`))
      for (const pattern of hasGlobs ? spelled.filter((name) => /[*?[]/.test(name)) : []) {
        const matches = yield* expand(folder, pattern)
        if (!matches) return false
        paths.push(...matches)
      }
      // Given no folder, a program that descends starts from the current one.
      const namesFolder = (yield* Effect.forEach(paths, disk.stat)).some((info) => info?.type === "folder")
      const startsHere = descends && program !== "git" && (!namesFolder || program !== "find")
      for (const path of startsHere ? [...paths, folder] : paths) if (!(yield* mayRead(path, descends))) return false
      // The shell reads `..` by the text, and the kernel by the links.
      if (program === "cd" && !(yield* mayRead(join(paths[0] ?? folder), false))) return false
      if (program === "cd") folders.push(join(paths[0] ?? folder))
    }
    return true
  })

  for (const { path } of files) if (!(yield* mayRead(path, false))) return false
  for (const reading of readings) if (!(yield* isSafe(reading))) return false
  return true
})
