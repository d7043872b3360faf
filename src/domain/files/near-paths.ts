/** How near one path is to another, and what tells two apart that look the same. Nothing here touches the disk. */
import { shorten } from "../path.ts"
import { sharedEnd, sharedStart } from "../text.ts"

/** The same for two names that differ only in case, Unicode form, unseen characters, or the kind of space, quote or dash. */
export const folded = (name: string): string =>
  /^[ -~]*$/.test(name)
    ? name.toLowerCase()
    : name
        .normalize("NFKC")
        .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
        .replace(/\s/g, " ")
        .replace(/[‘’‚‛ʼ′]/g, "'")
        .replace(/[“”„‟]/g, '"')
        .replace(/[\p{Pd}−]/gu, "-")
        .toLowerCase()

const foldedPath = (path: string): string =>
  path
    .split("/")
    .map((name) => folded(name).trim())
    .join("/")

export const looksAlike = (a: string, b: string): boolean => foldedPath(a) === foldedPath(b)

/** Without its extension, its accents and the marks between its words. */
const stemOf = (name: string): string =>
  name
    .replace(/(?<=.)\.[^.]*$/, "")
    .normalize("NFD")
    .replace(/[\p{M} _-]/gu, "")

/** A name shorter than this is one slip away from too many others. */
const MIN_SLIP_CHARS = 6

/** One character added, dropped or changed, or two swapped. */
const isSlip = (a: string, b: string): boolean => {
  const start = sharedStart(a, b)
  const end = sharedEnd(a.slice(start), b.slice(start))
  const [x, y] = [a.slice(start, a.length - end), b.slice(start, b.length - end)]
  const isSwap = x.length === 2 && y === x.charAt(1) + x.charAt(0)
  return a.length >= MIN_SLIP_CHARS && (isSwap || Math.max(x.length, y.length) === 1)
}

/** Rates names against `wanted`: 0 looks the same, 1 has the same stem, 2 is a slip away, and undefined is not near. */
export const distanceFrom = (wanted: string): ((name: string) => number | undefined) => {
  const target = folded(wanted).trim()
  const stem = stemOf(target)
  return (name) => {
    const other = folded(name).trim()
    if (other === target) return 0
    if (stemOf(other) === stem || other.startsWith(`${target}.`)) return 1
    return isSlip(target, other) ? 2 : undefined
  }
}

const escaped = (text: string): string =>
  JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)

/** `found` for the model to read, with the difference spelled out where it cannot be seen. */
export const describePath = (wanted: string, found: string, cwd: string): string => {
  const name = shorten(found, cwd)
  if (!looksAlike(wanted, found)) return name
  const start = sharedStart(wanted, found)
  const end = sharedEnd(wanted.slice(start), found.slice(start))
  const differing = (path: string): string => escaped(path.slice(start, path.length - end))
  return `${name} (it has ${differing(found)} where you wrote ${differing(wanted)})`
}
