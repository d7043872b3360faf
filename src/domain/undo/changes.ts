/**
 * What a turn did to the files, as the log keeps it for `/undo`. Paths have their links resolved. In a name that is
 * not UTF-8, each byte above 127 is written as NUL and two hex digits.
 */
import { Schema } from "effect"

/** Why undo has no copy of a file's content. */
const Missing = Schema.Literals(["large", "secret", "unreadable", "unavailable"])
export type Missing = typeof Missing.Type

/** One state of a file. A link's content is its target. */
export const Version = Schema.Struct({
  /** The digest of its content. Where that was not read, its size, time and inode instead. */
  blob: Schema.String,
  mode: Schema.Int,
  link: Schema.Boolean,
  inode: Schema.optional(Schema.Finite),
  missing: Schema.optional(Missing),
})
export type Version = typeof Version.Type

/** A side is absent where the file did not exist. */
const FileChange = Schema.Struct({
  path: Schema.String,
  before: Schema.optional(Version),
  after: Schema.optional(Version),
  /** Its content is as a file tool wrote it, and so did not come from some other file. */
  written: Schema.optional(Schema.Boolean),
})
export type FileChange = typeof FileChange.Type

/** Each side is the folder's mode, and absent where it did not exist. */
const FolderChange = Schema.Struct({
  path: Schema.String,
  before: Schema.optional(Schema.Int),
  after: Schema.optional(Schema.Int),
})
export type FolderChange = typeof FolderChange.Type

export const Changes = Schema.Struct({
  /** The session's folder at the time, so that the paths in it can follow a project that has moved. */
  root: Schema.optional(Schema.String),
  files: Schema.Array(FileChange),
  foldersMade: Schema.Array(Schema.String),
  foldersRemoved: Schema.Array(Schema.String),
  /** Those two with their modes, and the folders whose mode alone changed. */
  folders: Schema.optional(Schema.Array(FolderChange)),
  /** In a log of format 1, the files that changed but were not kept. */
  skipped: Schema.Array(Schema.String),
  /** Ignored files and folders that were there before the turn and not after it. */
  ignoredGone: Schema.optional(Schema.Array(Schema.String)),
  /** The repository's `HEAD`, if it moved. */
  head: Schema.optional(Schema.Struct({ before: Schema.String, after: Schema.String })),
  /** The turn's process died, so these are the changes up to the next opening of the session. */
  late: Schema.optional(Schema.Boolean),
  /** Why nothing is known but what the file tools wrote. */
  unknown: Schema.optional(Schema.String),
})
export type Changes = typeof Changes.Type

export const NO_CHANGES: Changes = { files: [], foldersMade: [], foldersRemoved: [], skipped: [] }

/** Stands in the log from a turn's first change until its real changes are recorded. */
export const UNFINISHED: Changes = {
  ...NO_CHANGES,
  unknown: "the process stopped before the turn's changes were recorded",
}

export const isSameContent = (a: Version, b: Version): boolean => a.blob === b.blob && a.link === b.link

export const isSameVersion = (a: Version | undefined, b: Version | undefined): boolean =>
  a && b ? isSameContent(a, b) && (a.link || a.mode === b.mode) : a === b

/** A path for people to read. */
export const readablePath = (path: string): string => path.replaceAll("\0", "\\x")
