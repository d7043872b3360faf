/**
 * Finds the files that a sandboxed command must not read or write: those under a deny rule, and the guarded ones. A
 * mount needs a path, so they are looked for before each command. A folder is listed again only if it has changed.
 */
import * as fs from "node:fs"
import { Effect } from "effect"
import { MAX_SANDBOX_FOLDERS } from "../../domain/limits.ts"
import { basename, isInside, join } from "../../domain/path.ts"
import { isGuardedInHome, isGuardedName } from "../../domain/permissions/guarded.ts"
import type { Policy } from "../../domain/permissions/policy.ts"
import { covers, restrictedPaths } from "../../domain/permissions/rules.ts"
import { outermost, type Place } from "../../domain/sandbox/confinement.ts"
import type { Access } from "../../domain/shell/analysis.ts"
import { SandboxError } from "../../services/sandbox.ts"
import { forEachSliced } from "../system/sliced.ts"
import { listingStamp, stampOf } from "../system/stamps.ts"
import { linkStats, orUndefined, statOf } from "../system/syscalls.ts"
import { placeOf } from "./places.ts"

/** Packages bring files with guarded and denied names of their own, and must stay removable. */
const DEPENDENCIES = /^(node_modules|site-packages|__pycache__)$/

export type Protection = "unreadable" | "unwritable" | "guarded"

export interface Protected extends Place {
  readonly protection: Protection
  readonly isLink?: boolean
}

interface Listing {
  readonly stamp: string
  readonly folders: ReadonlyArray<string>
  readonly found: ReadonlyArray<readonly [path: string, protection: Protection]>
}

/** A folder, and how many names below it a match can be. */
interface Search {
  readonly path: string
  readonly depth: number
}

export type FindProtected = (policy: Policy) => Effect.Effect<ReadonlyArray<Protected>, SandboxError>

/** `project` is the user's tree, for a session in a worktree. What may not be read is looked for there too. */
export const makeFindProtected = (project?: string): FindProtected => {
  let listings = new Map<string, Listing>()
  let listedFor = ""

  return Effect.fnUntraced(function* ({ rules: { deny }, roots, home, own }) {
    const rules = deny.filter(({ tool }) => tool === "read" || tool === "edit")
    const key = JSON.stringify([roots, rules.map(({ source, bases }) => [source, bases])])
    const known = key === listedFor ? listings : new Map<string, Listing>()
    const listed = new Map<string, Listing>()

    const isInRoots = (path: string): boolean => roots.some((root) => isInside(root, path))
    const isDenied = (_tag: Access, path: string): boolean =>
      rules.some((rule) => covers(rule, { _tag, path, real: path }, "restricts"))
    const protectionOf = (path: string, folder?: string): Protection | undefined => {
      if (isDenied("Read", path)) return "unreadable"
      if (!isInRoots(path)) return undefined
      if (isDenied("Edit", path)) return "unwritable"
      const name = folder === undefined ? "" : basename(path)
      return isGuardedName(name) || (folder === home && isGuardedInHome(name)) ? "guarded" : undefined
    }

    const list = (folder: string, stats: fs.Stats): Listing => {
      const stamp = listingStamp(stats)
      const entries = orUndefined(() => fs.readdirSync(folder, { withFileTypes: true }))
      // A command could otherwise shut a folder, and open it again in the next call.
      if (!entries) return { stamp, folders: [], found: rules.length > 0 ? [[folder, "unreadable"]] : [] }
      const listing = { stamp, folders: Array<string>(), found: Array<readonly [string, Protection]>() }
      for (const entry of entries) {
        if (rules.length === 0 && folder !== home && !entry.isDirectory() && !isGuardedName(entry.name)) continue
        const path = join(folder, entry.name)
        const protection = protectionOf(path, folder)
        if (protection) listing.found.push([path, protection])
        const mayHoldMore = !protection || (protection !== "unreadable" && rules.length > 0)
        if (
          entry.isDirectory() &&
          mayHoldMore &&
          entry.name !== ".git" &&
          !DEPENDENCIES.test(entry.name) &&
          !own.includes(path)
        )
          listing.folders.push(path)
      }
      return listing
    }

    const starts = rules.flatMap((rule) => restrictedPaths(rule).starts)
    const named = starts.flatMap(({ path }): Listing["found"] => {
      const protection = protectionOf(path)
      return protection && path !== "/" ? [[path, protection]] : []
    })
    const leadsOutOfRoots = (path: string): boolean => !isInRoots(placeOf(path)?.path ?? path)
    const pending: Array<Search> = [
      ...outermost(roots).map((path) => ({ path, depth: Infinity })),
      ...(project && rules.some(({ tool }) => tool === "read") ? [{ path: project, depth: Infinity }] : []),
      ...starts.filter(({ path, depth }) => depth > 0 && !isDenied("Read", path) && leadsOutOfRoots(path)),
    ]
    /** Several rules may lead to one folder, and it is searched as deep as the deepest of them reaches. */
    const depths = new Map<string, number>()
    const visit = ({ path, depth }: Search): void => {
      if (depth <= (depths.get(path) ?? 0) || /^\/(proc|sys|dev)$/.test(path)) return
      depths.set(path, depth)
      // A link is followed only where a rule names it, since a listing counts no link among its folders.
      const stats = statOf(path)
      if (!stats?.isDirectory()) return
      const earlier = known.get(path)
      const listing = earlier?.stamp === stampOf(stats) ? earlier : list(path, stats)
      listed.set(path, listing)
      if (listed.size > MAX_SANDBOX_FOLDERS)
        throw new Error(
          `the roots and the deny rules reach over ${MAX_SANDBOX_FOLDERS} folders, too many to search for protected files`,
        )
      if (depth > 1) for (const folder of listing.folders) pending.push({ path: folder, depth: depth - 1 })
    }
    yield* Effect.mapError(forEachSliced(pending, visit), ({ message }) => new SandboxError({ message }))
    listings = listed
    listedFor = key

    const inFolders = [...listed.values()].flatMap(({ found }) => found)
    return [...named, ...inFolders].flatMap(([path, protection]): ReadonlyArray<Protected> => {
      const place = placeOf(path)
      // A link cannot be mounted on. What it leads to is protected, and its own inode shows if it is replaced.
      const link = place?.path === path ? undefined : linkStats(path)
      const itself = link?.isSymbolicLink()
        ? [{ path, isFolder: false, inode: link.ino, protection, isLink: true }]
        : []
      return [...(place ? [{ ...place, protection }] : []), ...itself]
    })
  })
}
