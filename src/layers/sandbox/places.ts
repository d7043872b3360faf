/** Paths as a sandbox takes them: with their links resolved, and with the inode that each has now. */
import type { Place } from "../../domain/sandbox/confinement.ts"
import { linkStats, realPathOf } from "../system/syscalls.ts"

/** What is at a path, or where its links lead. Undefined if there is nothing. */
export const placeOf = (given: string): Place | undefined => {
  const path = realPathOf(given)
  const stats = path === undefined ? undefined : linkStats(path)
  return path && stats ? { path, isFolder: stats.isDirectory(), inode: stats.ino } : undefined
}

export const placesOf = (paths: ReadonlyArray<string>): ReadonlyArray<Place> =>
  paths.flatMap((path) => placeOf(path) ?? [])
