/** How some folders stood at one moment. */
import { ancestors } from "../../domain/path.ts"
import { Version } from "../../domain/undo/changes.ts"
import type { GitBase } from "./git-base.ts"

export interface Entry {
  readonly stamp: string
  /** Whether any further change is sure to show in the stamp. */
  readonly isSettled: boolean
  /** With `inGit`, it names no content: the root's base has that. */
  readonly version: Version
  readonly inGit?: boolean
}

export interface Root {
  readonly path: string
  readonly base?: GitBase
}

export interface Snapshot {
  readonly roots: ReadonlyArray<Root>
  /** Every file that is not just as a base has it. Null is for one that a base has and the disk lacks. */
  readonly files: Map<string, Entry | null>
  /** With their modes. */
  readonly folders: Map<string, number>
  /** Files and folders that are there, but were passed over. */
  readonly ignored: Set<string>
  /** Folders whose contents are not known. */
  readonly unreadable: Set<string>
}

export const emptySnapshot = (roots: ReadonlyArray<Root>): Snapshot => ({
  roots,
  files: new Map(),
  folders: new Map(),
  ignored: new Set(),
  unreadable: new Set(),
})

/** Whether the snapshot would have seen a file at `path`. */
export const watches = ({ folders, ignored, unreadable }: Snapshot, path: string): boolean => {
  for (const above of ancestors(path)) {
    if (unreadable.has(above)) return false
    if (folders.has(above)) return true
    if (ignored.has(above)) return false
  }
  return false
}

export const baseHolding = ({ roots }: Snapshot, path: string): GitBase | undefined =>
  roots.find(({ base }) => base?.held.has(path))?.base

/** The entries of one snapshot that the other does not share. An untouched file keeps its entry from one to the next. */
export const replaced = (snapshot: Snapshot, other: Snapshot): Snapshot["files"] => {
  const files: Snapshot["files"] = new Map()
  snapshot.files.forEach((entry, path) => other.files.get(path) !== entry && files.set(path, entry))
  return files
}
