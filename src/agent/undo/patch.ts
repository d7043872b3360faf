/** Turns' changes as unified diffs, up to a size. */
import { Effect, TextDiff } from "effect"
import { diffLines } from "../../domain/files/line-ends.ts"
import { clip } from "../../domain/text.ts"
import type { FileDiff } from "./session-diff.ts"

export interface FilePatch {
  readonly name: string
  /** Such as `+3 -1`, and whatever else there is to say. */
  readonly summary: string
  /** Empty where no line differs. */
  readonly text: string
}

const patchOf = ({ name, oldText, newText, note }: FileDiff): FilePatch => {
  const edits = oldText === newText ? [] : diffLines(oldText ?? "", newText ?? "")
  const [fromFile, toFile] = [
    oldText === undefined ? "/dev/null" : `a/${name}`,
    newText === undefined ? "/dev/null" : `b/${name}`,
  ]
  const text = edits?.length ? TextDiff.unified(edits, { fromFile, toFile }) : ""
  const lines = text.split("\n").slice(2)
  const counted = (sign: string): string => sign + lines.filter((line) => line.startsWith(sign)).length
  const parts = [
    oldText !== newText && ((oldText === undefined && "new") || (newText === undefined && "deleted")),
    text && `${counted("+")} ${counted("-")}`,
    edits ? note : "too many lines to compare",
  ]
  return { name, text, summary: parts.filter(Boolean).join(", ") || "only its encoding changed" }
}

/** No one file takes more than a quarter. `left` names those that there was no room for. */
export const patchesOf = Effect.fnUntraced(function* (
  files: ReadonlyArray<{ readonly name: string; readonly read: Effect.Effect<FileDiff> }>,
  maxChars: number,
) {
  const patches: Array<FilePatch> = []
  let room = maxChars
  for (const { read } of files) {
    if (room <= 0) break
    const patch = patchOf(yield* read)
    const text = clip(patch.text, files.length > 1 ? maxChars / 4 : maxChars)
    patches.push({ ...patch, text })
    room -= text.length + patch.name.length + patch.summary.length
    yield* Effect.yieldNow
  }
  return { patches, left: files.slice(patches.length).map(({ name }) => name) }
})
