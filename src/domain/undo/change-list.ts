/** What a session has changed, as front ends are told it. Nothing here exists at run time. */

export interface DiffDetails {
  /** Unified hunks, numbered as in the file. They are drawn in place of any texts. */
  readonly patch?: string
  /** What the lines do not show. */
  readonly note?: string
}

/** A file in `_tandem/changes`. One that the user edited between two turns is listed once for each run of changes. */
export interface ChangedFile {
  /** Names this change to `_tandem/change`. A further change to the file has another. */
  readonly id: string
  /** From the session's folder, if it is in there. */
  readonly name: string
  readonly status: "created" | "changed" | "deleted"
  /** Absent where there is no text to compare. */
  readonly lines?: { readonly added: number; readonly removed: number }
  readonly note?: string
}

export interface TurnSummary {
  readonly id?: string
  readonly title: string
  readonly changedFiles: number
}

export interface ChangeList {
  readonly files: ReadonlyArray<ChangedFile>
  /** Sentences on what the list may lack. */
  readonly warnings: ReadonlyArray<string>
  /** The turns that `/undo` and `/redo` would act on. */
  readonly undo?: TurnSummary
  readonly redo?: TurnSummary
}
