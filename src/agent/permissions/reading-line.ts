/** Whether a line is known only to read inside the roots, and to reach no path under a deny or an ask rule. */
import { Effect, Glob } from "effect"
import { absolute, isAbsolute, isInside, join } from "../../domain/path.ts"
import { guardOf, within } from "../../domain/permissions/guarded.ts"
import type { Policy } from "../../domain/permissions/policy.ts"
import { covers, restrictedPaths } from "../../domain/permissions/rules.ts"
import type { CommandLine } from "../../domain/shell/analysis.ts"
import { type ReadingCommand, readingOf } from "../../domain/shell/reading-commands.ts"
import { Disk } from "../../services/disk.ts"
import type { Git } from "../../services/git.ts"
import { Host } from "../../services/host.ts"
import { fileNeed } from "./file-access.ts"
import { gitFoldersOf } from "./git-folders.ts"
import { runsProgram } from "./git-programs.ts"

/** A line that names more than this is asked about. */
const MAX_PATHS = 2000
const MAX_LINKS = 40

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

/** Whether the path, or a link on the way, leads into a folder that each process sees in its own way. */
const isPerProcess = Effect.fnUntraced(function* (path: string) {
  const disk = yield* Disk
  const pending = [path]
  for (const next of pending) {
    let folder = "/"
    for (const name of next.split("/").filter(Boolean)) {
      const step = join(folder, name)
      if (/^\/(proc|dev)$/.test(step) || pending.length > MAX_LINKS) return true
      const target = yield* disk.readLink(step)
      if (target !== undefined) pending.push(isAbsolute(target) ? target : `${folder}/${target}`)
      folder = target === undefined ? step : yield* disk.realPath(step)
    }
  }
  return false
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
    if (path === "/dev/null") return true
    if (yield* isPerProcess(path)) return false
    const need = yield* fileNeed("Read", path)
    if (rules.some((rule) => covers(rule, need, "restricts"))) return false
    const info = yield* disk.stat(path)
    if (!info) return true
    const isInRoots = within(policy.readable, need.real) ?? (!guardOf(need, policy) && within(policy.roots, need.real))
    return Boolean(isInRoots) && (info.type !== "folder" || !descends || mayDescend(need.real))
  })

  /** The repositories in which git is known to run no program. */
  const harmless = new Set<string>()
  const mayUseGit = Effect.fnUntraced(function* (folder: string, showsText: boolean) {
    const top = (yield* gitFoldersOf(yield* disk.realPath(folder), policy.roots))?.top
    if (top === undefined || (showsText && !(within(policy.roots, top) && mayDescend(top)))) return false
    if (!harmless.has(top) && (yield* runsProgram(top, policy.roots))) return false
    harmless.add(top)
    return true
  })

  /** Every folder that the shell may be in by now. */
  const folders = [cwd]
  const isSafe = Effect.fnUntraced(function* ({ program, names, hasGlobs, descends, mayStartHere }: ReadingCommand) {
    if (names.some((name) => /^~[^/]/.test(name))) return false
    if (program === "cd" && (names.length !== 1 || hasGlobs || names[0]?.startsWith("-") || folders.length > 8))
      return false
    for (const folder of folders.slice()) {
      if (program === "git" && !(yield* mayUseGit(folder, descends))) return false
      const spelled = names.map((name) => (name.startsWith("~") ? absolute(name, folder, home) : name))
      const paths = spelled.map((name) => (isAbsolute(name) ? name : `${folder}/${name}`))
      for (const pattern of hasGlobs ? spelled.filter((name) => /[*?[]/.test(name)) : []) {
        const matches = yield* expand(folder, pattern)
        if (!matches) return false
        paths.push(...matches)
      }
      for (const path of mayStartHere ? [...paths, folder] : paths) if (!(yield* mayRead(path, descends))) return false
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
