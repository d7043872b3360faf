/** What is in one folder. It is read again only if the folder has changed. */
import * as fs from "node:fs"
import { below, escaped, onDisk } from "../system/file-names.ts"
import { listingStamp, stampOf } from "../system/stamps.ts"
import { orUndefined } from "../system/syscalls.ts"
import type { GitBase } from "./git-base.ts"
import type { Ignores } from "./ignores.ts"

interface Names {
  readonly files: ReadonlyArray<string>
  readonly folders: ReadonlyArray<string>
}

export interface Listing extends Names {
  readonly stamp: string
  readonly base: GitBase | undefined
  /** The paths of the files that the base does not hold. */
  readonly unheld: ReadonlyArray<string>
  /** Those of them that were last found to be ignored, and the key of the rules that said so. */
  covered?: { readonly key: string | undefined; readonly paths: ReadonlySet<string> }
}

/** The names in a folder, spelt as the disk spells it. Throws if it cannot be read. */
const readNames = (folder: string): Names => {
  const plain = fs.readdirSync(onDisk(folder), { withFileTypes: true })
  const children = plain.some(({ name }) => name.includes("\ufffd"))
    ? fs.readdirSync(onDisk(folder), { withFileTypes: true, encoding: "buffer" })
    : plain
  const names = { files: Array<string>(), folders: Array<string>() }
  // Emacs marks a buffer with unsaved text by a link beside its file. One that was put back would lock the file.
  for (const child of children.filter((one) => !(one.isSymbolicLink() && String(one.name).startsWith(".#"))))
    (child.isDirectory() ? names.folders : names.files).push(
      typeof child.name === "string" ? child.name : escaped(child.name),
    )
  return names
}

/** Undefined if the folder cannot be read. */
export const listingOf = (
  folder: string,
  stats: fs.Stats,
  base: GitBase | undefined,
  known: Listing | undefined,
): Listing | undefined => {
  if (known?.stamp === stampOf(stats) && known.base === base) return known
  const stamp = listingStamp(stats)
  const names = known?.stamp === stampOf(stats) ? known : orUndefined(() => readNames(folder))
  const unheld = names?.files.map((name) => below(folder, name)).filter((path) => !base?.held.has(path))
  return names && unheld && { files: names.files, folders: names.folders, stamp, base, unheld }
}

/** The files that the base does not hold and the rules ignore. */
export const coveredIn = (listing: Listing, { key, covers }: Ignores): ReadonlySet<string> => {
  if (key === undefined || listing.covered?.key !== key)
    listing.covered = { key, paths: new Set(listing.unheld.filter((path) => covers(path, false))) }
  return listing.covered.paths
}
