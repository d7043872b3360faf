/** What taking a turn back, or bringing it back, asks of the files. */
import { moved } from "../path.ts"
import { Changes, type FileChange, type FolderChange, isSameContent, type Missing, Version } from "./changes.ts"

/** The mode of a folder that a log of format 1 names. */
const USUAL_FOLDER_MODE = 0o755

/** Each change goes from its `before`, which must be there now, to its `after`. */
export interface UndoPlan {
  readonly files: ReadonlyArray<FileChange>
  /** Parents come before what is in them. */
  readonly folders: ReadonlyArray<FolderChange>
  /** What the turn destroyed and nothing can bring back. */
  readonly lost: ReadonlyArray<{ readonly path: string; readonly why: Missing | "elsewhere" | "ignored" | "skipped" }>
  /** Files that the turn made, and that stay because they may hold what was lost. */
  readonly kept: ReadonlyArray<string>
}

const swapped = <Change extends { readonly before?: unknown; readonly after?: unknown }>(change: Change): Change => ({
  ...change,
  before: change.after,
  after: change.before,
})

export interface PlanOptions {
  /** Where the session's folder was during the turn, and where it is now. */
  readonly root: { readonly from: string; readonly to: string }
  readonly hasCopy: (version: Version) => boolean
}

export const planFor = (changes: Changes, direction: "back" | "forward", { root, hasCopy }: PlanOptions): UndoPlan => {
  const isBack = direction === "back"
  const place = (path: string): string => moved(path, root.from, root.to)
  const oriented = <Change extends FileChange | FolderChange>(change: Change): Change => ({
    ...(isBack ? swapped(change) : change),
    path: place(change.path),
  })
  const whyLost = ({ before, after }: FileChange): UndoPlan["lost"][number]["why"] | undefined => {
    if (before && after && isSameContent(before, after)) return undefined
    // Without both copies there would be no way back from the change either.
    return [before, after].some((side) => side && !side.missing && !hasCopy(side)) ? "elsewhere" : after?.missing
  }
  const files = changes.files.map(oriented)
  const folders = changes.folders ?? [
    ...changes.foldersMade.map((path): FolderChange => ({ path, after: USUAL_FOLDER_MODE })),
    ...changes.foldersRemoved.map((path): FolderChange => ({ path, before: USUAL_FOLDER_MODE })),
  ]

  const lost: UndoPlan["lost"] = [
    ...files.flatMap((change) => {
      const why = whyLost(change)
      return why ? [{ path: change.path, why }] : []
    }),
    ...changes.skipped.map((path) => ({ path: place(path), why: "skipped" as const })),
    ...(isBack ? (changes.ignoredGone ?? []) : []).map((path) => ({ path: place(path), why: "ignored" as const })),
  ]
  // Nothing says where a command got a new file's content, unless that is the very content of a file that comes back.
  const returning = new Set(files.flatMap(({ after }) => (after && !after.missing ? [after.blob] : [])))
  const mayHoldLost = ({ before, after, written }: FileChange): boolean =>
    isBack && lost.length > 0 && !after && !written && !before?.link && !returning.has(before?.blob ?? "")

  return {
    files: files.filter((change) => !whyLost(change) && !mayHoldLost(change)),
    folders: folders.map(oriented).toSorted((a, b) => a.path.length - b.path.length),
    lost,
    kept: files.filter((change) => !whyLost(change) && mayHoldLost(change)).map(({ path }) => path),
  }
}
