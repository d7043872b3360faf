/** A change as editors show it: the whole of a small file, the changed regions of a large one. */
import { MAX_DIFF_CHARS } from "../limits.ts"
import type { Diff } from "../session/events.ts"
import { head, sharedEnd, sharedStart, tail } from "../text.ts"
import { changedRegion, hunksOf, patchWithin, sidesOf } from "./hunks.ts"
import { lineEndChange, toLf } from "./line-ends.ts"

const WHOLE_DIFF_CHARS = 32_000
const CONTEXT_CHARS = 2000
const ONLY_STARTS =
  "Too large to show whole. Only the start of each version is compared, so the counts and the last lines may be off."

/** Both texts, less most of the start and the end that they share. A minified file is one line of megabytes. */
const withShortContext = (old: string, next: string): ReadonlyArray<string> => {
  const start = sharedStart(old, next)
  const end = sharedEnd(old.slice(start), next.slice(start))
  return [old, next].map((text) => {
    const fromStart = start > CONTEXT_CHARS ? `…${tail(text, text.length - start + CONTEXT_CHARS)}` : text
    return end > CONTEXT_CHARS ? `${head(fromStart, fromStart.length - end + CONTEXT_CHARS)}…\n` : fromStart
  })
}

const cut = (text: string): string =>
  text.length > MAX_DIFF_CHARS ? `${head(text, MAX_DIFF_CHARS)}\n[The rest is too long to show.]\n` : text

export const diffOf = (path: string, before: string | undefined, after: string): Diff => {
  const [old, next] = [toLf(before ?? ""), toLf(after)]
  const region = changedRegion(old, next)
  const isSmall = (texts: ReadonlyArray<string>): boolean =>
    texts.reduce((sum, { length }) => sum + length, 0) <= 2 * WHOLE_DIFF_CHARS
  const sides = isSmall([old, next]) ? [old, next] : withShortContext(region.old, region.next)
  const hunks = isSmall(sides) || old === "" || next === "" ? undefined : hunksOf(region)
  const shown = hunks && patchWithin(hunks, 2 * MAX_DIFF_CHARS)
  const hasHunks = shown !== undefined && shown.hunks.length > 0
  const texts = hasHunks ? sidesOf(shown.hunks) : sides
  const [oldText = "", newText = ""] = texts.map(cut)
  const isCut = !hasHunks && texts.some(({ length }) => length > MAX_DIFF_CHARS)
  const note = [lineEndChange(before ?? "", after), hasHunks && shown.note, isCut && ONLY_STARTS]
    .filter(Boolean)
    .join(" ")
  return {
    path,
    oldText: before === undefined ? undefined : oldText,
    newText,
    line: region.firstChange,
    ...(hasHunks && { patch: shown.patch }),
    ...(note !== "" && { note }),
  }
}

/** Its unified hunks, numbered as in the file though its texts may be only a part. Undefined for too many lines. */
export const patchOf = ({ oldText = "", newText, line, patch }: Diff): string | undefined => {
  if (patch !== undefined) return patch
  const region = changedRegion(oldText, newText)
  const hunks = hunksOf({ ...region, offset: region.offset + line - region.firstChange })
  return hunks && patchWithin(hunks, Infinity).patch
}
