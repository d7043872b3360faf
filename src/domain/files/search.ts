/**
 * Finds text in time that is linear in its length, by Knuth, Morris and Pratt. `indexOf` takes the product of the two
 * lengths where both repeat themselves, which is many seconds for a few kilobytes in a few megabytes.
 */

/** For each start of `part`, the length of the longest shorter start that it also ends with. */
const bordersOf = (part: string): Int32Array => {
  const borders = new Int32Array(part.length + 1)
  for (let at = 1, length = 0; at < part.length; at++) {
    while (length > 0 && part.charCodeAt(at) !== part.charCodeAt(length)) length = borders[length] ?? 0
    if (part.charCodeAt(at) === part.charCodeAt(length)) length++
    borders[at + 1] = length
  }
  return borders
}

/** Where `part`, which is not empty, starts in `text`. */
export const matchesOf = (
  text: string,
  part: string,
  { overlapping = false, limit = Infinity }: { readonly overlapping?: boolean; readonly limit?: number } = {},
): Int32Array => {
  const borders = bordersOf(part)
  const starts = new Int32Array(Math.min(limit, overlapping ? text.length : Math.floor(text.length / part.length)))
  let found = 0
  for (let at = 0, length = 0; at < text.length && found < starts.length; at++) {
    const unit = text.charCodeAt(at)
    while (length > 0 && unit !== part.charCodeAt(length)) length = borders[length] ?? 0
    if (unit === part.charCodeAt(length)) length++
    if (length < part.length) continue
    starts[found++] = at + 1 - length
    length = overlapping ? (borders[length] ?? 0) : 0
  }
  return starts.subarray(0, found)
}
