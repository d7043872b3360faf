/** Tells from its stats that a file or a folder has not changed, so that it need not be read again. */
import type * as fs from "node:fs"

/** Changes whenever the file does. */
export const stampOf = (stats: fs.Stats | undefined): string =>
  stats ? [stats.ctimeMs, stats.mtimeMs, stats.size, stats.ino].join(" ") : ""

/** Whether any further change is sure to show in the stamp. Some file systems keep only whole seconds, or pairs of them. */
export const isSettled = ({ ctimeMs }: fs.Stats): boolean => ctimeMs < Date.now() - (ctimeMs % 1000 === 0 ? 2000 : 50)

/**
 * The stamp to keep with a folder's listing, or one that matches no other where a change might not show. File systems
 * with coarse times, FAT above all, may not date a folder at all when its names change.
 */
export const listingStamp = (stats: fs.Stats): string =>
  isSettled(stats) && stats.ctimeMs % 10 !== 0 ? stampOf(stats) : "unknown"
