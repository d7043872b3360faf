/** The pattern in a `read(…)` or `edit(…)` rule. It reads as in `.gitignore`, and covers all below what it matches. */
import { Glob } from "effect"
import { absolute, isInside, join } from "../path.ts"
import { fits, wildcard } from "./wildcard.ts"

/** A rule that grants must be sure of its match; one that restricts need only suspect it. */
export type Reach = "grants" | "restricts"

/** Where a pattern starts. */
export interface Anchors {
  /** For relative paths. Only the first counts for a grant. */
  readonly bases: ReadonlyArray<string>
  readonly home: string
  /** In a file of Claude Code's, the folder that a single leading slash stands for. */
  readonly root?: string | undefined
  /** The real path of each of the pattern's `fixedPaths` that is reached through a link. */
  readonly links: ReadonlyMap<string, string>
}

/** What is known of files that a command line opens under names that it computes. */
export interface Clues {
  readonly cwd: string
  /** Every word that the line names, in lower case. */
  readonly named: () => ReadonlySet<string>
  /** The names with wildcards in the paths that it opens. */
  readonly globs: ReadonlyArray<string>
}

export interface PathPattern {
  readonly matches: (path: string) => boolean
  /** Whether it could match something inside a folder. */
  readonly mayMatchBelow: (folder: string) => boolean
  /** Where its matches are: at each of these paths, or up to `depth` names below it. */
  readonly starts: ReadonlyArray<{ readonly path: string; readonly depth: number }>
  /** Whether the clues hold every name on the way from the working folder to a path that matches. */
  readonly isNamedBy: (clues: Clues) => boolean
}

const isName = (pattern: string): boolean => !/\/./.test(pattern) && !/^(\.\.?|~)\/?$/.test(pattern)

/** Such as `secrets/**`. */
const isFolderName = (pattern: string): boolean => /^(?!(\.\.?|~|\*+)\/)[^/]+\/[*/]+$/.test(pattern)

const trimmed = (pattern: string): string => pattern.replace(/(?<=[^/])\/+(\*\*)?$/, "")

const unescape = (glob: string): string => glob.replace(/\\(.)/gs, "$1")

const isFixed = (name: string): boolean => !/[*?[{]/.test(name.replace(/\\./gs, ""))

const basesFor = ({ bases }: Anchors, reach: Reach): ReadonlyArray<string> =>
  reach === "grants" ? bases.slice(0, 1) : bases

/** `/x` starts at the disk's root and at the project's, except that a grant of Claude Code's means only what it does there. */
const anchored = (pattern: string, anchors: Anchors, reach: Reach): ReadonlyArray<string> => {
  const hasOneSlash = /^\/(?!\/)/.test(pattern)
  const below = (folder: string | undefined): ReadonlyArray<string> =>
    hasOneSlash && folder !== undefined ? [join(Glob.escape(folder), trimmed(pattern))] : []
  const rooted = below(anchors.root)
  if (reach === "grants" && rooted.length > 0) return rooted
  const based = basesFor(anchors, reach).flatMap((base) => [
    absolute(trimmed(pattern), Glob.escape(base), Glob.escape(anchors.home)),
    ...below(base),
  ])
  return [...new Set([...based, ...rooted])]
}

/** A glob as the path before its first wildcard, and the rest. */
const split = (glob: string): readonly [string, ReadonlyArray<string>] => {
  const names = glob.split("/")
  const count = names.every(isFixed) ? names.length : names.findIndex((name) => !isFixed(name))
  return [unescape(names.slice(0, count).join("/")) || "/", names.slice(count)]
}

/** The paths whose links the pattern follows. A grant follows none inside the project, which could lead anywhere. */
export const fixedPaths = (pattern: string, anchors: Anchors, reach: Reach): ReadonlyArray<string> =>
  [...new Set(anchored(pattern, anchors, reach).map((glob) => split(glob)[0]))].filter(
    (path) => reach === "restricts" || !anchors.bases.some((base) => isInside(base, path)),
  )

const compile = (glob: string): ((path: string) => boolean) => {
  // Most paths lack even the glob's plain text, which is far cheaper to look for.
  const runs = /[[{\\]/.test(glob) ? [split(glob)[0]] : glob.split(/\/?[*?]+\/?/).toReversed()
  let globs: ReadonlyArray<Glob.Glob> | undefined
  return (path) => {
    if (!runs.every((run) => path.includes(run))) return false
    globs ??= [glob, join(glob, "**")].map((text) => Glob.make(text, { dot: true }))
    return globs.some((one) => Glob.match(one, path))
  }
}

const isNamed = (name: string, { named, globs }: Clues): boolean => {
  if (isFixed(name)) {
    const plain = unescape(name)
    return named().has(plain) || globs.some((glob) => fits(wildcard(glob.replace(/\?|\[[^[\]]*\]/g, "*")), plain))
  }
  const matches = compile(`/${name}`)
  for (const word of named()) if (matches(`/${word}`)) return true
  return false
}

export const pathPattern = (pattern: string, anchors: Anchors, reach: Reach): PathPattern => {
  // A file system may ignore case and how an accent is composed, so a restriction does.
  const fold = (text: string): string => (reach === "restricts" ? text.toLowerCase().normalize() : text)
  const restricts = reach === "restricts"
  const direct = anchored(pattern, anchors, reach)
  const linked = direct.map(split).flatMap(([path, rest]) => {
    const real = anchors.links.get(path)
    return real === undefined ? [] : [join(Glob.escape(real), ...rest)]
  })
  const atAnyDepth = isName(pattern) || (restricts && isFolderName(pattern))
  const below = atAnyDepth
    ? basesFor(anchors, reach).map((base) => join(Glob.escape(base), "**", trimmed(pattern)))
    : []
  const globs = [...new Set([...direct, ...linked, ...below].map(fold))]
  const tests = globs.map(compile)
  const anywhere = restricts && (isName(pattern) || pattern.startsWith("**/"))
  const elsewhere = compile(fold(join("/**", trimmed(pattern))))

  return {
    matches: (path) => {
      const folded = fold(path)
      if (tests.some((test) => test(folded))) return true
      // The folders above a project are not what a bare name means.
      return anywhere && elsewhere(folded) && !(isName(pattern) && anchors.bases.some((base) => isInside(base, path)))
    },
    mayMatchBelow: (folder) =>
      anywhere ||
      globs
        .map(split)
        .some(([path, rest]) => isInside(fold(folder), path) || (rest.length > 0 && isInside(path, fold(folder)))),
    starts: [
      ...direct
        .map(split)
        .map(([path, rest]) => ({ path, depth: rest.join().includes("**") ? Infinity : rest.length })),
      // A name is denied anywhere, but the whole disk cannot be searched for it.
      ...(anywhere ? [{ path: anchors.home, depth: 1 }] : []),
    ],
    isNamedBy: (clues) => {
      const cwd = fold(clues.cwd).split("/")
      return globs.some((glob) => {
        const names = glob.split("/")
        const shared = names.findIndex((name, index) => unescape(name) !== cwd[index])
        return shared < 0 || names.slice(shared).every((name) => /^\*+$/.test(name) || isNamed(name, clues))
      })
    },
  }
}
