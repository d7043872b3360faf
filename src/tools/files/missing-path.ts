/** What a path that does not exist may have meant. The search is bounded in time, and names nothing that a rule denies. */
import { Effect } from "effect"
import { decideRead } from "../../agent/permissions/file-access.ts"
import { describePath, distanceFrom, looksAlike } from "../../domain/files/near-paths.ts"
import { NEAR_PATHS_MS } from "../../domain/limits.ts"
import { basename, dirname, isInside, join, relative } from "../../domain/path.ts"
import { sharedEnd } from "../../domain/text.ts"
import { Disk } from "../../services/disk.ts"
import { ToolError } from "../../services/tool-error.ts"
import type { AgentServices, Place, ToolEffect } from "../../services/tool-runner.ts"
import { TurnConfig } from "../../services/turn/turn-config.ts"
import type { TurnServices } from "../../services/turn/turn-services.ts"
import { searchTree } from "./search-tree.ts"

const MAX_SUGGESTIONS = 5
const MAX_CANDIDATES = 1000
const MAX_COMPARED_NAMES = 100_000

interface Candidate {
  readonly path: string
  readonly distance: number
}

/** Follows the path name by name, taking a near one where it must. So it finds ignored files, and those outside the roots. */
const alongPath = Effect.fnUntraced(function* (path: string): Effect.fn.Return<ReadonlyArray<Candidate>, never, Disk> {
  const disk = yield* Disk
  if (path === "/" || (yield* disk.stat(path))) return [{ path, distance: 0 }]
  const distanceOf = distanceFrom(basename(path))
  const found: Array<Candidate> = []
  for (const folder of (yield* alongPath(dirname(path))).slice(0, MAX_SUGGESTIONS)) {
    for (const name of (yield* disk.list(folder.path)).slice(0, MAX_COMPARED_NAMES)) {
      const distance = distanceOf(name)
      if (distance !== undefined) found.push({ path: join(folder.path, name), distance: folder.distance + distance })
    }
  }
  return found.toSorted((a, b) => a.distance - b.distance).slice(0, MAX_CANDIDATES)
})

/** The files and folders of that name or stem anywhere in `root`, as far as there is time to look. */
const elsewhere = Effect.fnUntraced(function* (path: string, root: string) {
  const distanceOf = distanceFrom(basename(path))
  const found: Array<Candidate> = []
  const seen = new Set([root])
  const counts = [0, 0]
  const take = (file: string): boolean => {
    for (let at = file; isInside(root, at) && !seen.has(at); at = dirname(at)) {
      if (at !== file) seen.add(at)
      const distance = distanceOf(basename(at)) ?? Infinity
      const count = counts[distance] ?? Infinity
      if (count >= MAX_CANDIDATES) continue
      counts[distance] = count + 1
      found.push({ path: at, distance: 1 + 2 * distance })
    }
    return true
  }
  yield* Effect.ignore(Effect.timeout(searchTree(root, ["--files"], take), NEAR_PATHS_MS))
  return found
})

/** Nearest first. `isAuthorised` says that `path` itself may be read, so that a look-alike that would ask may be named. */
export const nearPaths = Effect.fnUntraced(function* (
  path: string,
  { isAuthorised = false }: { readonly isAuthorised?: boolean } = {},
): Effect.fn.Return<ReadonlyArray<string>, never, AgentServices | TurnServices> {
  const disk = yield* Disk
  const { roots } = (yield* TurnConfig).folders
  const mayName = Effect.fnUntraced(function* ({ path: other }: Candidate) {
    if (other === path || !(yield* disk.stat(other))) return false
    const { _tag } = yield* decideRead(other)
    return _tag === "Allow" || (_tag !== "Deny" && isAuthorised && looksAlike(path, other))
  })
  const firstFew = Effect.fnUntraced(function* (candidates: ReadonlyArray<Candidate>) {
    const names = new Set<string>()
    for (const one of candidates) if (names.size < MAX_SUGGESTIONS && (yield* mayName(one))) names.add(one.path)
    return [...names]
  })

  const beside = yield* alongPath(path)
  const twins = yield* firstFew(beside.filter(({ distance }) => distance === 0))
  if (twins.length > 0) return twins
  const root = roots.find((folder) => isInside(folder, path)) ?? roots[0]
  const all = [...beside, ...(root === undefined ? [] : yield* elsewhere(path, root))]
  const steps = (other: Candidate): number => relative(path, other.path).split("/").length
  return yield* firstFew(
    all.toSorted(
      (a, b) =>
        a.distance - b.distance ||
        sharedEnd(path, b.path) - sharedEnd(path, a.path) ||
        steps(a) - steps(b) ||
        (a.path < b.path ? -1 : 1),
    ),
  )
})

/** Words to follow a sentence, or none. */
export const suggestion = (path: string, near: ReadonlyArray<string>, { cwd }: Place): string =>
  near.length === 0 ? "" : ` Near matches:\n${near.map((other) => describePath(path, other, cwd)).join("\n")}`

/** The failure of a call that was authorised to read `path`. */
export const missingPath = (path: string, place: Place): ToolEffect<never> =>
  Effect.flatMap(
    nearPaths(path, { isAuthorised: true }),
    (near) => new ToolError({ message: `${path} does not exist.${suggestion(path, near, place)}` }),
  )
