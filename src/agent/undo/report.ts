/** What `/undo` and `/redo` tell the user of one turn. */
import { bullets, code } from "../../domain/markdown/format.ts"
import { shorten } from "../../domain/path.ts"
import { count } from "../../domain/text.ts"
import { Changes, readablePath } from "../../domain/undo/changes.ts"
import type { UndoPlan } from "../../domain/undo/plan.ts"
import type { Outcomes } from "./restore.ts"

const MAX_NAMED = 20

const WHY_LOST: Readonly<Record<UndoPlan["lost"][number]["why"], string>> = {
  large: "too large to keep a copy of",
  secret: "no copy is kept of a file that holds your API key",
  unreadable: "could not be read",
  unavailable: "neither git nor Tandem's store still had a copy",
  elsewhere: "the saved copy is missing, or is on another host",
  ignored: "no copy is kept of what is ignored",
  skipped: "skipped as too large, unreadable, holding your API key, or moved from a place that undo does not cover",
}

export interface UndoReport {
  readonly direction: "back" | "forward"
  readonly title: string
  readonly changes: Changes
  readonly plan: UndoPlan
  readonly outcomes: Outcomes
  /** With its links resolved. */
  readonly cwd: string
  readonly asideFolder: string | undefined
}

export const describeAside = (folder: string): string =>
  `What was removed or overwritten is set aside in ${code(folder)}.`

export const describeUndo = ({ direction, title, changes, plan, outcomes, cwd, asideFolder }: UndoReport): string => {
  const { restored, reformatted, left } = outcomes
  const names = (paths: ReadonlyArray<string>): string =>
    paths
      .slice(0, MAX_NAMED)
      .map((path) => code(readablePath(shorten(path, cwd))))
      .join(", ") + (paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "")
  const about = (paths: ReadonlyArray<string>, say: (named: string) => string): ReadonlyArray<string> =>
    paths.length > 0 ? [say(names(paths))] : []
  const { head, late, unknown } = changes

  const lines = [
    ...about(restored, (named) => `Restored ${count(restored.length, "file")}: ${named}.`),
    ...about(
      changes.files.length === 0 ? plan.folders.map(({ path }) => path) : [],
      (named) => `It changed only folders: ${named}.`,
    ),
    ...about(reformatted, (named) => `Restored ${named}, but the editor reformatted the text on saving.`),
    ...left.slice(0, MAX_NAMED).map(({ path, why }) => `Left ${names([path])} alone: ${why}`),
    ...about(
      left.slice(MAX_NAMED).map(({ path }) => path),
      (named) => `Also left ${named} alone.`,
    ),
    ...Object.entries(WHY_LOST).flatMap(([reason, why]) =>
      about(
        plan.lost.flatMap((one) => (one.why === reason ? [one.path] : [])),
        (named) => `Could not restore ${named}: ${why}.`,
      ),
    ),
    ...about(plan.kept, (named) => `Left ${named} alone: the only copy of what could not be restored may be there.`),
    ...(unknown
      ? [
          `${plan.files.length > 0 ? "Only what `edit` and `write` changed was" : "No file was"} restored, since ${unknown}.`,
        ]
      : []),
    ...(late
      ? [
          "That turn's process was killed. Edits made between then and the next opening of the session cannot be told from the turn's own, and went with them.",
        ]
      : []),
    ...(head && direction === "back"
      ? [
          `The turn moved git's HEAD from ${code(head.before)} to ${code(head.after)}. That stays, and so does every commit.`,
        ]
      : []),
    ...(asideFolder ? [describeAside(asideFolder)] : []),
  ]
  return `${direction === "back" ? "Undid" : "Redid"} ${code(title)}.\n\n${bullets(lines) || "It changed no files."}`
}
