/** What a turn did to the files, as the log keeps it for `/undo`. */
import { Schema } from "effect"

/** One state of a file. `blob` names its content, which for a link is its target. */
const Version = Schema.Struct({ blob: Schema.String, mode: Schema.Int, link: Schema.Boolean })
export type Version = typeof Version.Type

/** A side is absent where the file did not exist. */
const FileChange = Schema.Struct({
  path: Schema.String,
  before: Schema.optional(Version),
  after: Schema.optional(Version),
})
export type FileChange = typeof FileChange.Type

export const Changes = Schema.Struct({
  files: Schema.Array(FileChange),
  foldersMade: Schema.Array(Schema.String),
  foldersRemoved: Schema.Array(Schema.String),
  /** Files that changed but were too large to keep, could not be read, held a secret, or came from out of view. */
  skipped: Schema.Array(Schema.String),
  /** Why the changes are not known. */
  unknown: Schema.optional(Schema.String),
})
export type Changes = typeof Changes.Type

export const NO_CHANGES: Changes = { files: [], foldersMade: [], foldersRemoved: [], skipped: [] }

export const reversed = (changes: Changes): Changes => ({
  ...changes,
  files: changes.files.map(({ path, before, after }) => ({ path, before: after, after: before })),
  foldersMade: changes.foldersRemoved,
  foldersRemoved: changes.foldersMade,
})
